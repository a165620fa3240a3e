package kernel

// MultiplyUnpacked is Multiply for so few rows of x that packing w would cost more than the product: it sets dst
// to x·w or x·wᵀ, finished by f, in float32. x·w reads only the rows of w that a non-zero element of x asks for,
// and has the same chains of multiply-adds as Multiply. x·wᵀ agrees with it to rounding.
func (m *Machine) MultiplyUnpacked(dst, x, w Matrix, transposed bool, f Finish) {
	depth, cols := w.shape(transposed)
	w.mustFit()
	x.mustBe(dst.Rows, depth)
	dst.mustBe(x.Rows, cols)
	require(len(f.Bias) == 0 || len(f.Bias) == cols, "bias has the wrong length")

	// Each thread takes one strip of columns, because long runs of w are the fastest to read.
	cost := work(depth, cols, x.Rows)
	strips := 1
	if cost >= inlineBelow {
		strips = len(m.scratch)
	}
	width := wholeTiles((cols + strips - 1) / strips)
	m.spread((cols+width-1)/width, cost, func(_, strip int) {
		from := strip * width
		out := dst.columns(from, min(cols, from+width))
		for r := range out.Rows {
			clear(out.row(r))
			if len(f.Bias) > 0 {
				copy(out.row(r), f.Bias[from:])
			}
		}
		if transposed {
			m.tier.addDots(out, x, Matrix{w.Data[from*w.Stride:], out.Cols, depth, w.Stride})
		} else {
			m.tier.addScaledRows(out, x, w.columns(from, from+out.Cols))
		}
		logistic := min(f.Logistic-from, out.Cols)
		if logistic > 0 {
			m.tier.sigmoid(out.Data, out.Data, out.Rows, logistic, out.Stride, out.Stride, 0)
		}
	})
}

func (m Matrix) columns(from, to int) Matrix {
	return Matrix{m.Data[from:], m.Rows, to - from, m.Stride}
}

// addScaledRows adds x·w to dst. Each row of w serves every row of x while it is in the cache.
func (t *Tier) addScaledRows(dst, x, w Matrix) {
	for k := range w.Rows {
		weights := w.Data[k*w.Stride:]
		for r := range x.Rows {
			scale := x.Data[r*x.Stride+k]
			if scale != 0 {
				t.addScaled(dst.Data[r*dst.Stride:], weights, 1, dst.Cols, 0, 0, scale)
			}
		}
	}
}

// addDots adds x·wᵀ to dst.
func (t *Tier) addDots(dst, x, w Matrix) {
	for c := range w.Rows {
		for r := range x.Rows {
			dst.Data[r*dst.Stride+c] += float32(t.dot(x.row(r), w.row(c)))
		}
	}
}
