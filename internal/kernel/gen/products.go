package main

// tallest is the number of rows whose sums dense holds in registers.
const tallest = 6

// downRows counts rows down in tiles that are tallest high, each followed by advance, and then a lower one for the rest.
func (w *writer) downRows(rows reg, tile func(height int), advance func()) {
	w.whileAbove(rows, imm(tallest-1), func() {
		tile(tallest)
		advance()
		w.increase(rows, imm(-tallest))
	})
	for height := 1; height < tallest; height++ {
		w.ifEqual(rows, imm(height), func() { tile(height) })
	}
}

// denseWriter holds the registers of dense. col is the number of columns done.
type denseWriter struct {
	*writer
	dst, a, init, rows, col     reg
	rowStep, rowStep3, rowStep5 reg
	depthStep, ahead, pa, pb    reg
	count                       reg
}

func dense(w *writer) {
	d := denseWriter{
		writer: w, dst: w.reg(), a: w.reg(), init: w.reg(), rows: w.reg(), col: w.reg(),
		rowStep: w.stride("rowStep"), rowStep3: w.reg(), rowStep5: w.reg(),
		depthStep: w.stride("depthStep"), ahead: w.arg("ahead_base"),
		pa: w.reg(), pb: w.reg(), count: w.reg(),
	}
	w.times(d.rowStep3, d.rowStep, 3)
	w.times(d.rowStep5, d.rowStep, 5)
	w.set(d.col, imm(0))
	// Each vector of width takes tallest sums and one row of b, and a needs two registers.
	widest := (w.registers() - 2) / (tallest + 1)
	d.columns(widest, widest/2*w.lanes())
	d.columns(1, 0)
}

// columns works through strips that are width vectors wide, until no more than leave are left.
func (d denseWriter) columns(width, leave int) {
	remaining := func() {
		d.argument(d.count, "cols")
		d.times(d.pa, d.col, -1)
		d.increase(d.count, d.pa)
	}
	remaining()
	d.whileAbove(d.count, imm(leave), func() {
		d.argument(d.dst, "dst_base")
		d.argument(d.a, "a_base")
		d.argument(d.init, "init_base")
		d.argument(d.rows, "rows")
		d.downRows(d.rows, func(height int) { d.tile(height, width) }, func() {
			d.increase(d.dst, imm(tallest*blockRow))
			d.increase(d.a, d.rowStep5)
			d.increase(d.a, d.rowStep)
		})
		d.increase(d.col, imm(width*d.lanes()))
		remaining()
	})
}

// tile runs height×width vectors of sums through the whole depth.
func (d denseWriter) tile(height, width int) {
	size := d.lanes() * word
	sum := func(r, c int) vec { return vec(r*width + c) }
	b := func(c int) vec { return sum(tallest, c) }
	a := [tallest]mem{
		{base: d.pa}, {d.pa, d.rowStep, 1, 0}, {d.pa, d.rowStep, 2, 0},
		{d.pa, d.rowStep3, 1, 0}, {d.pa, d.rowStep, 4, 0}, {d.pa, d.rowStep5, 1, 0},
	}
	d.argument(d.count, "initStride")
	d.times(d.count, d.count, word)
	for r := range height {
		for c := range width {
			d.load(sum(r, c), element(d.init, d.col).plus(c*size))
		}
		d.increase(d.init, d.count)
	}
	d.throughDepth(func() {
		for c := range width {
			d.load(b(c), at(d.pb, c*size))
		}
		for r := range height {
			x := b(width + r%2)
			d.broadcast(x, a[r])
			for c := range width {
				d.addProduct(sum(r, c), x, b(c))
			}
		}
		d.increase(d.pa, d.depthStep)
		d.increase(d.pb, imm(blockRow))
	})
	for r := range height {
		for c := range width {
			d.store(element(d.dst, d.col).plus(r*blockRow+c*size), sum(r, c))
		}
	}
}

// throughDepth starts pa and pb, and runs step depth times. Until the list ahead is used up, the
// first pace steps each prefetch a row, so that memory and arithmetic are busy at the same time.
func (d denseWriter) throughDepth(step func()) {
	d.argument(d.pb, "b_base")
	d.times(d.pa, d.col, word)
	d.increase(d.pb, d.pa)
	d.argument(d.count, "ahead_len")
	d.times(d.count, d.count, address)
	d.argument(d.pa, "ahead_base")
	d.increase(d.count, d.pa)
	d.set(d.pa, d.a)
	d.ifAbove(d.count, d.ahead, func() {
		d.argument(d.count, "pace")
		d.repeat(d.count, func() {
			d.claimRow(at(d.ahead, 0))
			d.increase(d.ahead, imm(address))
			step()
		})
		d.argument(d.count, "depth")
		d.subtractArgument(d.count, "pace")
	}, func() { d.argument(d.count, "depth") })
	d.repeat(d.count, step)
}

func transpose(w *writer) {
	dst, src, cols, stride := w.arg("dst_base"), w.arg("src_base"), w.arg("cols"), w.stride("dstStride")
	rows, from, to, p, n := w.reg(), w.reg(), w.reg(), w.reg(), w.lanes()
	w.whileAbove(cols, imm(0), func() {
		w.argument(rows, "rows")
		w.set(from, src)
		w.set(to, dst)
		w.whileAbove(rows, imm(0), func() {
			for r := range n {
				w.load(vec(r), at(from, r*blockRow))
			}
			w.set(p, to)
			for _, x := range w.transposeSquare() {
				w.store(at(p, 0), x)
				w.increase(p, stride)
			}
			w.increase(from, imm(n*blockRow))
			w.increase(to, imm(n*word))
			w.increase(rows, imm(-n))
		})
		w.times(p, stride, n)
		w.increase(dst, p)
		w.increase(src, imm(n*word))
		w.increase(cols, imm(-n))
	})
}
