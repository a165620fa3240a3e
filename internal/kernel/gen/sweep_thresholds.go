package main

import (
	"math"

	"github.com/deepbelief/deepbelief/internal/kernel/spec"
)

// thresholdWriter works on as many vectors at once as the registers allow, since each is one long chain of operations.
type thresholdWriter struct {
	laneWriter
	x, t, p           []vec
	counter, constant vec
}

func thresholds(lane laneWidth) func(*writer) {
	return func(plain *writer) {
		l := withLanes(plain)
		n := l.registers() / 4
		w := thresholdWriter{l, l.newVectors(n), l.newVectors(n), l.newVectors(n), l.vecArg("position"), l.vec()}
		dst, left, gibbs := w.arg("dst_base"), w.arg("dst_len"), w.arg("gibbs")
		w.broadcastArgument(w.constant, "key0")
		w.op(addInt, w.counter, w.counter, w.constant)
		w.op(addInt, w.counter, w.counter, ramp(1))
		w.op(mulInt, w.counter, w.counter, bits(spec.Multiplier0))
		w.whileAbove(left, imm(0), func() {
			w.uniforms()
			w.ifEqual(gibbs, imm(1), w.odds)
			w.logarithms()
			results := w.inLanes(lane)
			for c, result := range results {
				w.store(at(dst, c*w.vectorBytes()), result)
			}
			w.increase(dst, imm(len(results)*w.vectorBytes()))
			w.increase(left, imm(-len(results)*w.vectorBytes()))
		})
	}
}

// apply is op on several vectors, with y loaded once.
func (w thresholdWriter) apply(o operation, dst, x []vec, y operand) {
	if y != w.constant {
		w.move(w.constant, y)
	}
	for c := range dst {
		w.op(o, dst[c], x[c], w.constant)
	}
}

// uniforms sets x to the next numbers of the sequence that thresholdUniform defines.
func (w thresholdWriter) uniforms() {
	var hashed, derived []vec
	for c, x := range w.x {
		if c*w.lanes()&spec.PartnerLane != 0 {
			derived = append(derived, x)
			continue
		}
		hashed = append(hashed, x)
		w.op(addInt, w.t[c], w.counter, bits(c*w.lanes())*spec.Multiplier0)
		w.shiftRight(x, w.t[c], spec.Shift1)
		w.op(xor, x, x, w.t[c])
	}
	w.op(addInt, w.counter, w.counter, bits(len(w.x)*w.lanes())*spec.Multiplier0)
	w.broadcastArgument(w.constant, "key1")
	w.apply(xor, hashed, hashed, w.constant)
	w.apply(mulInt, hashed, hashed, bits(spec.Multiplier1))
	for c, x := range hashed {
		w.shiftRight(w.t[c], x, spec.Shift2)
		w.op(xor, x, x, w.t[c])
	}
	w.apply(mulInt, hashed, hashed, bits(spec.Multiplier2))
	w.apply(mulInt, derived, hashed, bits(spec.PartnerMultiplier))
	for _, x := range w.x {
		w.shiftRight(x, x, 9)
	}
	w.apply(or, w.x, w.x, float(1))
	w.apply(sub, w.x, w.x, float(spec.BelowOne))
}

// odds sets x to x/(1−x).
func (w thresholdWriter) odds() {
	w.move(w.constant, float(1))
	for c, x := range w.x {
		w.op(sub, w.t[c], w.constant, x)
		w.op(div, x, x, w.t[c])
	}
}

// logOverZ is log(1+z)/z from √½ − 1 to √2 − 1, to a relative error of about 1e-6, highest power first.
var logOverZ = []float32{
	0.119310544, -0.186807514, 0.204917596, -0.249082892, 0.333146738, -0.50001145, 1.00000096,
}

// logUnit is the logarithm that adds 1 to a float's bits, on average.
const logUnit = math.Ln2 / (1 << 23)

// logarithms sets x to scale·log x. With x = 2ⁿ·(1+z), and 1+z within √2 of 1, log x is n·log 2 + log(1+z).
// It is summed in logUnits, because n·log 2 is then just the exponent's bits.
func (w thresholdWriter) logarithms() {
	const exponent = bits(0xff800000)
	n, z := w.t, w.x
	w.apply(addInt, n, w.x, -float(math.Sqrt2/2))
	w.apply(and, n, n, exponent)
	for c := range n {
		w.subLanes(wordLanes, z[c], w.x[c], n[c])
		w.intToFloat(n[c], n[c])
	}
	w.apply(sub, z, z, float(1))
	w.move(w.p[0], float(logOverZ[0]/logUnit))
	for _, p := range w.p[1:] {
		w.move(p, w.p[0])
	}
	for _, coefficient := range logOverZ[1:] {
		w.move(w.constant, float(coefficient/logUnit))
		for c, p := range w.p {
			w.horner(p, z[c], w.constant)
		}
	}
	for c := range n {
		w.addProduct(n[c], z[c], w.p[c])
	}
	w.broadcastArgument(w.constant, "scale")
	w.op(mul, w.constant, w.constant, float(logUnit))
	w.apply(mul, w.x, n, w.constant)
}

// inLanes returns x as it is stored. An integer exceeds a number just when it exceeds that number's floor.
func (w thresholdWriter) inLanes(lane laneWidth) []vec {
	results := w.x
	if lane == wordLanes {
		return results
	}
	for _, x := range results {
		w.floorToInt(x, x)
	}
	for from := wordLanes; from > lane; from /= 2 {
		results = w.narrowed(from, results)
	}
	return results
}
