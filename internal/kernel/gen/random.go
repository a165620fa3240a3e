package main

import "github.com/deepbelief/deepbelief/internal/kernel/spec"

// random stores into dst what finish makes of the uniform numbers u for the elements from i on.
func random(w *writer, finish func(u vec, i reg) vec) {
	dst, n, i := w.arg("dst_base"), w.arg("dst_len"), w.reg()
	counter, key0, key1, h, t := w.vecArg("position"), w.vecArg("key0"), w.vecArg("key1"), w.vec(), w.vec()
	xorShift := func(from vec, shift int) {
		w.shiftRight(t, from, shift)
		w.op(xor, h, from, t)
	}
	w.op(addInt, counter, counter, key0)
	w.op(addInt, counter, counter, ramp(1))
	w.each(i, n, func(step int) {
		xorShift(counter, spec.Shift0)
		w.op(mulInt, h, h, bits(spec.Multiplier0))
		xorShift(h, spec.Shift1)
		w.op(xor, h, h, key1)
		w.op(mulInt, h, h, bits(spec.Multiplier1))
		xorShift(h, spec.Shift2)
		w.op(mulInt, h, h, bits(spec.Multiplier2))
		xorShift(h, spec.Shift3)
		w.shiftRight(h, h, 9)
		w.op(or, h, h, float(1))
		w.op(sub, h, h, float(spec.BelowOne))
		w.store(element(dst, i), finish(h, i))
		w.op(addInt, counter, counter, bits(step))
	})
}

func uniform(w *writer) {
	random(w, func(u vec, _ reg) vec { return u })
}

func bernoulli(w *writer) {
	probabilities, p, on := w.arg("p_base"), w.vec(), w.vec()
	random(w, func(u vec, i reg) vec {
		w.load(p, element(probabilities, i))
		w.move(on, float(1))
		w.keepIfLess(on, u, p)
		return on
	})
}
