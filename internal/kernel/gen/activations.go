package main

import (
	"math"

	"github.com/deepbelief/deepbelief/internal/kernel/spec"
)

const (
	signBit = bits(1 << 31)
	// expCeiling is past the overflow of float32, and within the range of expInRange.
	expCeiling = 89
)

// The activations read x and write y, and may overwrite all of these.
const (
	x vec = iota
	y
	t0
	t1
	t2
	firstFree
)

func mapping(activation func(*writer)) func(*writer) {
	return func(w *writer) {
		window(w, func(dst, src mem) {
			w.load(x, src)
			activation(w)
			w.store(dst, y)
		})
	}
}

// polynomial sets dst to the value at z of the polynomial with these coefficients, highest first.
func polynomial(w *writer, dst, z vec, coefficients ...float32) {
	w.move(dst, float(coefficients[0]))
	for _, c := range coefficients[1:] {
		w.horner(dst, z, float(c))
	}
}

// expInRange sets y = exp(t0) = 2ⁿ·exp(r) for t0 from ExpFloor to expCeiling, and keeps x.
func expInRange(w *writer) {
	const (
		// Adding rounder leaves n+126, the exponent field of 2ⁿ⁻¹, in the low bits. 2ⁿ could overflow.
		rounder = 3<<22 + 126
		ln2High = 0.693359375
	)
	r, power, n := t0, t1, t2
	w.move(power, float(rounder))
	w.addProduct(power, r, float(math.Log2E))
	w.op(sub, n, power, float(rounder))
	w.subProduct(r, n, float(ln2High))
	w.subProduct(r, n, float(math.Ln2-ln2High))
	w.shiftLeft(power, power, 23)
	// Twice the Taylor series, whose remainder for |r| ≤ ln(2)/2 is under 1e-8.
	polynomial(w, y, r, 2./5040, 2./720, 2./120, 2./24, 2./6, 2./2, 2, 2)
	w.op(mul, y, y, power)
}

func exp(w *writer) {
	w.atLeast(t1, x, float(spec.ExpFloor))
	w.atMost(t0, t1, float(expCeiling))
	expInRange(w)
	w.zeroIfLess(y, x, float(spec.ExpFloor))
}

func sigmoid(w *writer) {
	w.op(xor, x, x, signBit)
	w.atLeast(t1, x, float(-spec.SigmoidLimit))
	w.atMost(t0, t1, float(spec.SigmoidLimit))
	expInRange(w)
	w.move(t0, float(1))
	w.op(add, y, y, t0)
	w.op(div, y, t0, y)
}

// softplus is max(x,0) + log(1+e) with e = exp(−|x|), and log(1+e) = 2·atanh(e/(2+e)).
func softplus(w *writer) {
	w.op(or, t1, x, signBit)
	w.atLeast(t0, t1, float(spec.ExpFloor))
	expInRange(w)
	z, square, series := t0, t1, t2
	w.op(add, z, y, float(2))
	w.op(div, z, y, z)
	// Squaring a tiny z would give a slow denormal, and adds nothing to the series.
	w.atLeast(square, z, float(1e-10))
	w.op(mul, square, square, square)
	polynomial(w, series, square, 2./15, 2./13, 2./11, 2./9, 2./7, 2./5, 2./3, 2)
	w.atLeast(y, x, 0)
	w.addProduct(y, z, series)
}

func softplusSum(w *writer) {
	src, n, i := w.arg("src_base"), w.arg("src_len"), w.reg()
	w.vecs = int(firstFree)
	sums := [2]vec{w.vec(), w.vec()}
	w.move(sums[0], bits(0))
	w.move(sums[1], bits(0))
	w.each(i, n, func(int) {
		w.load(x, element(src, i))
		softplus(w)
		w.zeroPastRun(y)
		w.addWide(sums, y)
	})
	w.returnWide(sums)
}
