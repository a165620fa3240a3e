package main

// window runs body over the elements of a mapping's arguments.
func window(w *writer, body func(dst, src mem)) {
	dst, src, rows, cols := w.arg("dst_base"), w.arg("src_base"), w.arg("rows"), w.arg("cols")
	dstStride, srcStride, i := w.stride("dstStride"), w.stride("srcStride"), w.reg()
	w.repeat(rows, func() {
		w.each(i, cols, func(int) { body(element(dst, i), element(src, i)) })
		w.increase(dst, dstStride)
		w.increase(src, srcStride)
	})
}

func scale(w *writer) {
	s, x := w.vecArg("s"), w.vec()
	window(w, func(dst, src mem) {
		w.load(x, src)
		w.op(mul, x, x, s)
		w.store(dst, x)
	})
}

func addScaled(w *writer) {
	s, x, y := w.vecArg("s"), w.vec(), w.vec()
	window(w, func(dst, src mem) {
		w.load(x, src)
		w.load(y, dst)
		w.addProduct(y, x, s)
		w.store(dst, y)
	})
}

func dot(w *writer) {
	xs, ys, n, i := w.arg("x_base"), w.arg("y_base"), w.arg("x_len"), w.reg()
	x, y, sum := w.vec(), w.vec(), w.vec()
	w.move(sum, bits(0))
	w.each(i, n, func(int) {
		w.load(x, element(xs, i))
		w.load(y, element(ys, i))
		w.addProduct(sum, x, y)
	})
	w.move(x, bits(0))
	w.move(y, bits(0))
	w.addWide([2]vec{x, y}, sum)
	w.returnWide([2]vec{x, y})
}

func addRows(w *writer) {
	dst, cols, stride := w.arg("dst_base"), w.arg("dst_len"), w.stride("stride")
	src, rows, i := w.reg(), w.reg(), w.reg()
	s, sum, x := w.vecArg("s"), w.vec(), w.vec()
	w.each(i, cols, func(int) {
		w.argument(src, "src_base")
		w.argument(rows, "rows")
		w.move(sum, bits(0))
		w.repeat(rows, func() {
			w.load(x, element(src, i))
			w.op(add, sum, sum, x)
			w.increase(src, stride)
		})
		w.load(x, element(dst, i))
		w.addProduct(x, sum, s)
		w.store(element(dst, i), x)
	})
}

// pair rounds to bfloat16 by adding half of the part that is cut off.
func pair(w *writer) {
	const half, upper = bits(0x8000), bits(0xffff0000)
	s, partner, p, low, high := w.vecArg("s"), w.stride("partner"), w.reg(), w.vec(), w.vec()
	window(w, func(dst, src mem) {
		w.pointTo(p, src)
		w.load(low, at(p, 0))
		w.load(high, mem{base: p, index: partner, scale: 1})
		for _, x := range []vec{low, high} {
			w.op(mul, x, x, s)
			w.op(addInt, x, x, half)
		}
		w.shiftRight(low, low, 16)
		w.op(and, high, high, upper)
		w.op(or, low, low, high)
		w.store(dst, low)
	})
}

func unpair(w *writer) {
	partner, p, low, high := w.stride("partner"), w.reg(), w.vec(), w.vec()
	window(w, func(dst, src mem) {
		w.load(high, src)
		w.shiftLeft(low, high, 16)
		w.op(and, high, high, bits(0xffff0000))
		w.pointTo(p, dst)
		w.store(at(p, 0), low)
		w.store(mem{base: p, index: partner, scale: 1}, high)
	})
}

func fetch(w *writer) {
	src, n := w.arg("src_base"), w.arg("src_len")
	w.whileAbove(n, imm(0), func() {
		w.prefetch(at(src, 0))
		w.increase(src, imm(cacheLine))
		w.increase(n, imm(-cacheLine/word))
	})
}

func claim(w *writer) {
	dst, lines, stride := w.arg("dst_base"), w.arg("lines"), w.arg("stride")
	w.repeat(lines, func() {
		w.claimLine(dst)
		w.increase(dst, stride)
	})
}
