package main

import "github.com/deepbelief/deepbelief/internal/kernel/spec"

// sparse writes the routine that multiplies by lists, or with ones the one that only adds.
func sparse(ones bool) func(*writer) {
	return func(w *writer) {
		dst, init, initStride := w.arg("dst_base"), w.arg("init_base"), w.stride("initStride")
		b, values, offsets := w.arg("b_base"), w.arg("values_base"), w.arg("offsets_base")
		ends, rows, ahead := w.arg("ends_base"), w.arg("ends_len"), w.reg()
		i, end, p := w.reg(), w.reg(), w.reg()
		width, size := block/w.lanes(), w.lanes()*word
		x := vec(width)
		w.set(i, imm(0))
		w.set(ahead, imm(0))
		w.repeat(rows, func() {
			prefetchShare(w, b, ahead, p, end)
			for c := range width {
				w.load(vec(c), at(init, c*size))
			}
			w.loadUint32(end, at(ends, 0))
			w.whileAbove(end, i, func() {
				w.loadUint32(p, element(offsets, i))
				w.pointTo(p, element(b, p))
				if !ones {
					w.broadcast(x, element(values, i))
				}
				for c := range width {
					if ones {
						w.op(add, vec(c), vec(c), at(p, c*size))
					} else {
						w.addProduct(vec(c), x, at(p, c*size))
					}
				}
				w.increase(i, imm(1))
			})
			for c := range width {
				w.store(at(dst, c*size), vec(c))
			}
			w.increase(dst, imm(blockRow))
			w.increase(init, initStride)
			w.increase(ends, imm(word))
		})
	}
}

// prefetchShare fetches one row's share of the list ahead, of which done entries are done. Without a
// list it fetches from the next chunk of b: rows are read out of order, so the CPU cannot foresee it.
func prefetchShare(w *writer, b, done, p, count reg) {
	const share = spec.Chunk / block
	w.argument(count, "ahead_len")
	w.ifAbove(count, done, func() {
		w.argument(p, "ahead_base")
		w.argument(count, "pace")
		w.repeat(count, func() {
			w.claimRow(mem{base: p, index: done, scale: address})
			w.increase(done, imm(1))
		})
	}, func() {
		w.times(p, done, blockRow)
		w.increase(p, b)
		for offset := 0; offset < share*blockRow; offset += cacheLine {
			w.prefetch(at(p, spec.Chunk*blockRow+offset))
		}
		w.increase(done, imm(share))
	})
}

func compress(w *writer) {
	values, offsets, src, length := w.arg("values_base"), w.arg("offsets_base"), w.arg("src_base"), w.arg("src_len")
	i, n, x, tags := w.reg(), w.reg(), w.vec(), w.vec()
	w.set(n, imm(0))
	w.move(tags, ramp(block))
	w.each(i, length, func(step int) {
		w.load(x, element(src, i))
		w.appendNonZero(values, offsets, n, x, tags)
		w.op(addInt, tags, tags, bits(step*block))
	})
	w.returnInt(n)
}
