package main

import "github.com/deepbelief/deepbelief/internal/kernel/spec"

func dropout(w *writer) {
	src, keep, scale, x := w.arg("src_base"), w.vecArg("keep"), w.vecArg("scale"), w.vec()
	random(w, func(u vec, i reg) vec {
		w.load(x, element(src, i))
		w.op(mul, x, x, scale)
		w.keepIfLess(x, u, keep)
		return x
	})
}

// binomial counts successes, giving each trial a key of its own.
func binomial(w *writer) {
	dst, probabilities, n, i, trials := w.arg("dst_base"), w.arg("p_base"), w.arg("dst_len"), w.reg(), w.reg()
	counter, key1, p, count, u, t := firstCounter(w), w.vec(), w.vec(), w.vec(), w.vec(), w.vec()
	w.op(addInt, counter, counter, ramp(1))
	w.each(i, n, func(step int) {
		w.load(p, element(probabilities, i))
		w.move(count, bits(0))
		w.broadcastArgument(key1, "key1")
		w.argument(trials, "trials")
		w.repeat(trials, func() {
			hashToUniform(w, u, counter, key1, t)
			w.move(t, float(1))
			w.keepIfLess(t, u, p)
			w.op(add, count, count, t)
			w.op(addInt, key1, key1, bits(spec.TrialStep))
		})
		w.store(element(dst, i), count)
		w.op(addInt, counter, counter, bits(step))
	})
}
