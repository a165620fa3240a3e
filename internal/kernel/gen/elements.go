package main

import "math"

// elementwise loads the named slices into registers, and stores in dst what formula makes of them.
func elementwise(w *writer, names []string, formula func(operands []vec) vec) {
	dst, n, i := w.arg("dst_base"), w.arg("dst_len"), w.reg()
	var sources []reg
	var operands []vec
	for _, name := range names {
		sources = append(sources, w.arg(name+"_base"))
		operands = append(operands, w.vec())
	}
	w.each(i, n, func(int) {
		for k, source := range sources {
			w.load(operands[k], element(source, i))
		}
		w.store(element(dst, i), formula(operands))
	})
}

func linear(w *writer) {
	slope, offset := w.vecArg("slope"), w.vecArg("offset")
	elementwise(w, []string{"src"}, func(operands []vec) vec {
		w.horner(operands[0], slope, offset)
		return operands[0]
	})
}

func pairwise(o operation) func(*writer) {
	return func(w *writer) {
		elementwise(w, []string{"x", "y"}, func(operands []vec) vec {
			x, y := operands[0], operands[1]
			w.op(o, x, x, y)
			return x
		})
	}
}

func squareRoot(w *writer) {
	elementwise(w, []string{"src"}, func(operands []vec) vec {
		w.squareRoot(operands[0], operands[0])
		return operands[0]
	})
}

// mix is exact where the share is 0 or 1, however far apart x and y are.
func mix(w *writer) {
	elementwise(w, []string{"share", "x", "y"}, func(operands []vec) vec {
		share, x, y := operands[0], operands[1], operands[2]
		w.subProduct(y, y, share)
		w.addProduct(y, x, share)
		return y
	})
}

func logisticBackward(w *writer) {
	elementwise(w, []string{"grad", "mean"}, func(operands []vec) vec {
		grad, mean := operands[0], operands[1]
		w.subProduct(mean, mean, mean)
		w.op(mul, grad, grad, mean)
		return grad
	})
}

// logarithm sets y = log x for a positive normal x = 2ⁿ·m, where √½ ≤ m < √2 and log m = 2·atanh((m−1)/(m+1)).
// It keeps x.
func logarithm(w *writer) {
	const (
		fraction = bits(1<<23 - 1)
		// An integer in the fraction of this float is added to its value.
		carrier = 1 << 23
	)
	rootHalf := float(math.Sqrt2 / 2)
	z, n, square := t0, t1, t2
	w.op(addInt, z, x, float(1)-rootHalf)
	w.shiftRight(n, z, 23)
	w.op(or, n, n, float(carrier))
	w.op(sub, n, n, float(carrier+127))
	w.op(and, z, z, fraction)
	w.op(addInt, z, z, rootHalf)
	w.op(add, y, z, float(1))
	w.op(sub, z, z, float(1))
	w.op(div, z, z, y)
	w.op(mul, square, z, z)
	polynomial(w, y, square, 2./9, 2./7, 2./5, 2./3, 2)
	w.op(mul, y, y, z)
	w.addProduct(y, n, float(math.Ln2))
	w.addProduct(y, x, float(0)) // keeps NaN
}

func logEach(w *writer) {
	w.vecs = int(firstFree)
	elementwise(w, []string{"src"}, func(operands []vec) vec {
		w.move(x, operands[0])
		logarithm(w)
		return y
	})
}

func zeroSums(w *writer) [2]vec {
	sums := [2]vec{w.vec(), w.vec()}
	w.move(sums[0], bits(0))
	w.move(sums[1], bits(0))
	return sums
}

func wideSum(w *writer) {
	src, n, i := w.arg("src_base"), w.arg("src_len"), w.reg()
	x, sums := w.vec(), zeroSums(w)
	w.each(i, n, func(int) {
		w.load(x, element(src, i))
		w.addWide(sums, x)
	})
	w.returnWide(sums)
}

func wideDot(w *writer) {
	xs, ys, n, i := w.arg("x_base"), w.arg("y_base"), w.arg("x_len"), w.reg()
	x, y, sums := w.vec(), w.vec(), zeroSums(w)
	w.each(i, n, func(int) {
		w.load(x, element(xs, i))
		w.load(y, element(ys, i))
		w.addWideProduct(sums, x, y)
	})
	w.returnWide(sums)
}

func greatest(w *writer) {
	dst, cols, stride := w.arg("dst_base"), w.arg("dst_len"), w.stride("dst_len")
	src, rows, i := w.reg(), w.reg(), w.reg()
	best, x := w.vec(), w.vec()
	w.each(i, cols, func(int) {
		w.argument(src, "src_base")
		w.argument(rows, "rows")
		w.load(best, element(src, i))
		w.repeat(rows, func() {
			w.load(x, element(src, i))
			w.greater(best, best, x)
			w.increase(src, stride)
		})
		w.store(element(dst, i), best)
	})
}

func logMixture(w *writer) {
	const tile = cacheLine / word
	w.vecs = int(firstFree)
	p, q, factors, rows, i := w.arg("p_base"), w.arg("q_base"), w.arg("factors_base"), w.reg(), w.reg()
	sums := zeroSums(w)
	for column := 0; column < tile; column += w.lanes() {
		w.move(x, float(1))
		w.set(i, imm(column))
		w.argument(rows, "rows")
		w.repeat(rows, func() {
			w.load(t0, element(q, i))
			w.load(t1, element(p, i))
			w.addProduct(t0, t1, element(factors, i))
			w.op(mul, x, x, t0)
			w.increase(i, imm(tile))
		})
		logarithm(w)
		w.addWide(sums, y)
	}
	w.returnWide(sums)
}
