package main

import (
	"math"

	"github.com/deepbelief/deepbelief/internal/kernel/spec"
)

const rootTwoPi = math.Sqrt2 * math.SqrtPi

// quantile sets y to the point that has the share above of a standard normal distribution above it, and
// below beneath it. It is (below − above)·s·P(5/s − 1.625) with s² = 4 − log(4·above·below). P is a
// least-squares fit, good to 5e-7 for shares down to 1e-23.
func quantile(w *writer, above, below vec) {
	w.op(mul, x, above, below)
	w.op(mul, x, x, float(4))
	logarithm(w)
	s, z := t0, t1
	w.move(s, float(4))
	w.op(sub, s, s, y)
	w.squareRoot(s, s)
	w.move(z, float(5))
	w.op(div, z, z, s)
	w.op(sub, z, z, float(1.625))
	polynomial(w, y, z, -0.0453439765, -0.0199477114, 0.177408427, 0.0655924082, -0.313398659, -0.0977013707,
		0.342640877, 0.101476453, -0.275285512, -0.110664204, 0.180948243, 0.177682713, -0.0970406011,
		-0.492617518, 1.00111389)
	w.op(mul, y, y, s)
	w.op(sub, z, below, above)
	w.op(mul, y, y, z)
}

func normal(w *writer) {
	w.vecs = int(firstFree)
	above := w.vec()
	random(w, func(u vec, _ reg) vec {
		w.move(above, float(1))
		w.op(sub, above, above, u)
		quantile(w, above, u)
		return y
	})
}

// excess sets mean to how far a standard normal number above x ≥ 0 exceeds x, on average. That is 1/(x + y),
// where it sets y = 2/(x + 3/(x + 4/(x + …))), from which every moment follows without cancellation.
// y is τ·P(1 − 7τ) with τ = 1/(x + 3.5). P is a least-squares fit, good to 3e-7. It keeps x.
func excess(w *writer, mean vec) {
	tau, z := t0, t1
	w.op(add, tau, x, float(3.5))
	reciprocal(w, tau, tau)
	w.move(z, float(1))
	w.subProduct(z, tau, float(7))
	polynomial(w, y, z, 0.00361840543, -0.00114124094, -0.0199234001, 0.00420691771, 0.0610015839, -0.00679994049,
		-0.157784313, 0.0161561109, 0.43195048, -0.164162695, -1.51216209, 3.34504032)
	w.op(mul, y, y, tau)
	w.op(add, mean, x, y)
	reciprocal(w, mean, mean)
}

// reciprocal overwrites t2.
func reciprocal(w *writer, dst, of vec) {
	w.move(t2, float(1))
	w.op(div, dst, t2, of)
}

// bell sets y = exp(−x²/2), and x = −x²/2.
func bell(w *writer) {
	w.op(mul, x, x, x)
	w.op(mul, x, x, float(-0.5))
	exp(w)
}

// tail works out the tail above |cut|. Where the cut is negative, it wants the whole normal less that.
func tail(w *writer) {
	w.vecs = int(firstFree)
	logMasses, means, variances := w.arg("logMass_base"), w.arg("mean_base"), w.arg("variance_base")
	cuts, n, i := w.arg("cut_base"), w.arg("cut_len"), w.reg()
	cut, mass, mean, variance, exponent := w.vec(), w.vec(), w.vec(), w.vec(), w.vec()
	w.each(i, n, func(int) {
		w.load(cut, element(cuts, i))
		w.op(and, x, cut, ^signBit)
		excess(w, mean)
		w.op(sub, variance, y, mean)
		w.op(mul, variance, variance, mean)
		w.op(add, mass, x, mean)
		reciprocal(w, mass, mass)

		bell(w)
		w.move(exponent, x)
		w.keepIfLess(exponent, cut, bits(0))
		rest, hazard, restMean, restVariance := t0, y, t1, t2
		w.move(rest, float(rootTwoPi))
		w.subProduct(rest, y, mass)
		w.op(div, hazard, y, rest)
		w.op(sub, restMean, hazard, cut)
		w.move(restVariance, float(1))
		w.subProduct(restVariance, hazard, restMean)
		w.replaceIfLess(mass, rest, cut, bits(0))
		w.replaceIfLess(mean, restMean, cut, bits(0))
		w.replaceIfLess(variance, restVariance, cut, bits(0))

		w.move(x, mass)
		logarithm(w)
		w.op(sub, y, y, exponent)
		w.store(element(logMasses, i), y)
		w.store(element(means, i), mean)
		w.store(element(variances, i), variance)
	})
}

// drawTail inverts the distribution function. Past FarCut the tail's mass would underflow, but there the
// hazard is as good as linear: λ + λ′t. The draw t then solves λt + λ′t²/2 = −log u.
func drawTail(w *writer) {
	w.vecs = int(firstFree)
	cuts := w.arg("cut_base")
	hazard, far, above, below := w.vec(), w.vec(), w.vec(), w.vec()
	random(w, func(u vec, i reg) vec {
		w.load(x, element(cuts, i))
		w.op(and, x, x, ^signBit)
		excess(w, far)
		w.op(add, hazard, x, far)
		w.op(mul, far, far, hazard) // λ′
		w.move(x, u)
		logarithm(w)
		w.op(mul, y, y, float(-2))
		w.op(mul, far, far, y)
		w.addProduct(far, hazard, hazard)
		w.squareRoot(far, far)
		w.op(add, far, far, hazard)
		w.op(div, far, y, far)

		w.load(x, element(cuts, i))
		bell(w)
		cut, outer, inner := x, y, t0
		w.op(mul, hazard, hazard, float(rootTwoPi))
		w.op(div, outer, y, hazard)
		w.move(inner, float(1))
		w.op(sub, inner, inner, outer)
		w.load(cut, element(cuts, i))
		w.move(above, outer)
		w.replaceIfLess(above, inner, cut, bits(0))
		w.move(below, inner)
		w.replaceIfLess(below, outer, cut, bits(0))
		// The draw leaves the share u of the tail above it.
		w.move(t0, float(1))
		w.op(sub, t0, t0, u)
		w.addProduct(below, above, t0)
		w.op(mul, above, above, u)
		quantile(w, above, below)

		w.load(cut, element(cuts, i))
		w.op(sub, t0, y, cut)
		w.atLeast(y, t0, bits(0))
		w.move(t0, float(spec.FarCut))
		w.replaceIfLess(y, far, t0, cut)
		return y
	})
}
