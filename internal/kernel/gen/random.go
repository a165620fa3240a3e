package main

import "github.com/deepbelief/deepbelief/internal/kernel/spec"

// firstCounter returns the integer position + key0, in every lane.
func firstCounter(w *writer) vec {
	counter, key0 := w.vecArg("position"), w.vecArg("key0")
	w.op(addInt, counter, counter, key0)
	w.vecs-- // key0's
	return counter
}

// hashToUniform sets u to the uniform number of each lane's counter. It overwrites t.
func hashToUniform(w *writer, u, counter, key1, t vec) {
	xorShift := func(from vec, shift int) {
		w.shiftRight(t, from, shift)
		w.op(xor, u, from, t)
	}
	xorShift(counter, spec.Shift0)
	w.op(mulInt, u, u, bits(spec.Multiplier0))
	xorShift(u, spec.Shift1)
	w.op(xor, u, u, key1)
	w.op(mulInt, u, u, bits(spec.Multiplier1))
	xorShift(u, spec.Shift2)
	w.op(mulInt, u, u, bits(spec.Multiplier2))
	xorShift(u, spec.Shift3)
	w.shiftRight(u, u, 9)
	w.op(or, u, u, float(1))
	w.op(sub, u, u, float(spec.BelowOne))
}

// random stores into dst what finish makes of the uniform numbers u for the elements from i on.
func random(w *writer, finish func(u vec, i reg) vec) {
	dst, n, i := w.arg("dst_base"), w.arg("dst_len"), w.reg()
	counter, key1, u, t := firstCounter(w), w.vecArg("key1"), w.vec(), w.vec()
	w.op(addInt, counter, counter, ramp(1))
	w.each(i, n, func(step int) {
		hashToUniform(w, u, counter, key1, t)
		w.store(element(dst, i), finish(u, i))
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
