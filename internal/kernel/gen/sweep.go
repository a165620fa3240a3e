package main

import (
	"math"

	"github.com/deepbelief/deepbelief/internal/kernel/spec"
)

const (
	sweepSignature      = "(states, free, thresholds []int8, offsets, weights, ends []uint32, first, step int)"
	thresholdsSignature = "(dst []int8, gibbs int, scale float32, " + keySignature
)

// sweepWriter writes the update of a list of units, with fields summed in lanes of one width.
type sweepWriter struct {
	laneWriter
	lane laneWidth
	// stored is the width of a state. Bytes and halves share theirs, so that one network can mix them.
	stored laneWidth
	fields []vec
}

func sweep(lane laneWidth) func(*writer) {
	return func(w *writer) {
		s := sweepWriter{laneWriter: withLanes(w), lane: lane, stored: byteLanes}
		if lane == wordLanes {
			s.stored = wordLanes
		}
		s.fields = s.newVectors(block * int(lane) / s.vectorBytes())
		s.write()
	}
}

func (s sweepWriter) write() {
	states, thresholds := s.arg("states_base"), s.arg("thresholds_base")
	offsets, weights, i := s.arg("offsets_base"), s.arg("weights_base"), s.arg("first")
	ends, units := s.arg("ends_base"), s.arg("ends_len")
	end, own, neighbours := s.reg(), s.reg(), []reg{s.reg(), s.reg()}
	weight, x, y := s.newVectors(2), s.vec(), s.vec()
	// next reads an entry: where a unit's states lie, and a weight.
	next := func(unit reg, weight vec) {
		s.loadUint32(unit, element(offsets, i))
		s.pointTo(unit, mem{base: states, index: unit, scale: int(s.stored)})
		s.broadcast(weight, element(weights, i))
		s.increase(i, imm(1))
	}
	s.repeat(units, func() {
		s.loadUint32(end, at(ends, 0))
		next(own, s.fields[0])
		for _, field := range s.fields[1:] {
			s.move(field, s.fields[0])
		}
		// Neighbours come in pairs, which halves the chain of additions.
		s.whileAbove(end, i, func() {
			next(neighbours[0], weight[0])
			next(neighbours[1], weight[1])
			for c, field := range s.fields {
				s.op(and, x, weight[0], s.statesAt(x, neighbours[0], c))
				s.op(and, y, weight[1], s.statesAt(y, neighbours[1], c))
				s.sum(x, x, y)
				s.sum(field, field, x)
			}
		})
		flips := s.decide(own, thresholds, x)
		s.sparingClamped(flips, own, neighbours[0])
		for c, flip := range flips {
			s.op(xor, flip, flip, at(own, c*s.vectorBytes()))
			s.store(at(own, c*s.vectorBytes()), flip)
		}
		s.argument(end, "step")
		s.increase(thresholds, end)
		s.increase(ends, imm(word))
	})
}

// statesAt returns the c-th vector of a unit's states, in the lanes' width. It may use scratch.
func (s sweepWriter) statesAt(scratch vec, unit reg, c int) operand {
	if s.lane == s.stored {
		return at(unit, c*s.vectorBytes())
	}
	s.widenBytes(scratch, at(unit, c*s.vectorBytes()/2))
	return scratch
}

func (s sweepWriter) sum(dst, x, y vec) {
	if s.lane == wordLanes {
		s.op(add, dst, x, y)
	} else {
		s.addLanes(s.lane, dst, x, y)
	}
}

// decide turns the fields into masks, as wide as the states, of the lanes whose flip gains more than its threshold.
// The gain is the field where the unit is off, and its negative where it is on.
func (s sweepWriter) decide(own, thresholds reg, on vec) (flips []vec) {
	for c, field := range s.fields {
		if state := s.statesAt(on, own, c); state != on {
			s.move(on, state)
		}
		if s.lane == wordLanes {
			s.shiftLeft(on, on, 31)
			s.op(xor, field, field, on)
		} else {
			s.op(xor, field, field, on)
			s.subLanes(s.lane, field, field, on)
		}
		s.above(s.lane, field, field, at(thresholds, c*s.vectorBytes()))
	}
	if s.lane == s.stored {
		return s.fields
	}
	return s.narrowed(s.lane, s.fields)
}

// sparingClamped clears the flips where free is 0, unless free is empty.
func (s sweepWriter) sparingClamped(flips []vec, own, p reg) {
	s.argument(p, "free_len")
	s.ifAbove(p, imm(0), func() {
		s.argument(p, "free_base")
		s.subtractArgument(p, "states_base")
		s.increase(p, own)
		for c, flip := range flips {
			s.op(and, flip, flip, at(p, c*s.vectorBytes()))
		}
	}, func() {})
}

// narrowed packs each pair of vectors into the first of the two.
func (w laneWriter) narrowed(from laneWidth, vectors []vec) (packed []vec) {
	for c := 0; c < len(vectors); c += 2 {
		w.narrow(from, vectors[c], vectors[c], vectors[c+1])
		packed = append(packed, vectors[c])
	}
	return packed
}

// thresholdWriter works on four vectors at once, since each is one long chain of operations.
type thresholdWriter struct {
	laneWriter
	x, t, p           []vec
	counter, constant vec
}

func thresholds(lane laneWidth) func(*writer) {
	return func(plain *writer) {
		l := withLanes(plain)
		w := thresholdWriter{l, l.newVectors(4), l.newVectors(4), l.newVectors(4), l.vecArg("position"), l.vec()}
		dst, left, gibbs := w.arg("dst_base"), w.arg("dst_len"), w.arg("gibbs")
		w.broadcastArgument(w.constant, "key0")
		w.op(addInt, w.counter, w.counter, w.constant)
		w.op(addInt, w.counter, w.counter, ramp(1))
		w.whileAbove(left, imm(0), func() {
			w.uniforms()
			w.ifEqual(gibbs, imm(1), w.odds)
			w.logarithms()
			w.broadcastArgument(w.constant, "scale")
			w.apply(mul, w.x, w.x, w.constant)
			results := w.inLanes(lane)
			for c, result := range results {
				w.store(at(dst, c*w.vectorBytes()), result)
			}
			w.increase(dst, imm(len(results)*w.vectorBytes()))
			w.increase(left, imm(-len(results)*w.vectorBytes()))
		})
	}
}

// apply is op on all four vectors, with y loaded once.
func (w thresholdWriter) apply(o operation, dst, x []vec, y operand) {
	if y != w.constant {
		w.move(w.constant, y)
	}
	for c := range dst {
		w.op(o, dst[c], x[c], w.constant)
	}
}

// uniforms sets x to the next numbers of the sequence that uniform gives.
func (w thresholdWriter) uniforms() {
	xorShift := func(shift int) {
		for c, x := range w.x {
			w.shiftRight(w.t[c], x, shift)
			w.op(xor, x, x, w.t[c])
		}
	}
	w.move(w.constant, bits(w.lanes()))
	for _, x := range w.x {
		w.move(x, w.counter)
		w.op(addInt, w.counter, w.counter, w.constant)
	}
	xorShift(spec.Shift0)
	w.apply(mulInt, w.x, w.x, bits(spec.Multiplier0))
	xorShift(spec.Shift1)
	w.broadcastArgument(w.constant, "key1")
	w.apply(xor, w.x, w.x, w.constant)
	w.apply(mulInt, w.x, w.x, bits(spec.Multiplier1))
	xorShift(spec.Shift2)
	w.apply(mulInt, w.x, w.x, bits(spec.Multiplier2))
	xorShift(spec.Shift3)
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

// logOverZ is log(1+z)/z from √½ − 1 to √2 − 1, to a relative error of 2e-7, highest power first.
var logOverZ = []float32{
	-0.101340568, 0.162341898, -0.172470133, 0.19898565, -0.249700717, 0.333351141, -0.500003631, 0.999999943,
}

// logarithms sets x to log x = n·log 2 + log(1+z), where x = 2ⁿ·(1+z) and 1+z is within √2 of 1.
func (w thresholdWriter) logarithms() {
	const exponent = bits(0xff800000)
	n, z := w.t, w.x
	w.apply(addInt, n, w.x, -float(math.Sqrt2/2))
	w.apply(and, n, n, exponent)
	for c := range n {
		w.subLanes(wordLanes, z[c], w.x[c], n[c])
		w.intToFloat(n[c], n[c])
		w.move(w.p[c], float(logOverZ[0]))
	}
	w.apply(sub, z, z, float(1))
	for _, coefficient := range logOverZ[1:] {
		w.move(w.constant, float(coefficient))
		for c, p := range w.p {
			w.horner(p, z[c], w.constant)
		}
	}
	w.move(w.constant, float(math.Ln2/(1<<23)))
	for c, x := range w.x {
		w.op(mul, x, z[c], w.p[c])
		w.addProduct(x, n[c], w.constant)
	}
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
