package main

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
	end, unit, neighbours := s.reg(), s.reg(), []reg{s.reg(), s.reg()}
	weight, x, y := s.newVectors(2), s.vec(), s.vec()
	// entry reads the k-th entry from i: a weight, and where its unit's states lie.
	entry := func(k int, unit reg, weight vec) mem {
		s.broadcast(weight, s.addressable(element(weights, i).plus(k*word), unit))
		s.loadUint32(unit, element(offsets, i).plus(k*word))
		return s.addressable(mem{base: states, index: unit, scale: int(s.stored)}, unit)
	}
	s.repeat(units, func() {
		s.loadUint32(end, at(ends, 0))
		own := entry(0, unit, s.fields[0])
		s.increase(i, imm(1))
		for _, field := range s.fields[1:] {
			s.move(field, s.fields[0])
		}
		// Neighbours come in pairs, which halves the chain of additions.
		s.whileAbove(end, i, func() {
			first, second := entry(0, neighbours[0], weight[0]), entry(1, neighbours[1], weight[1])
			s.increase(i, imm(2))
			for c, field := range s.fields {
				s.op(and, x, weight[0], s.statesAt(x, first, c))
				s.op(and, y, weight[1], s.statesAt(y, second, c))
				s.sum(x, x, y)
				s.sum(field, field, x)
			}
		})
		flips := s.decide(own, thresholds, x)
		s.sparingClamped(flips, own, neighbours[0], neighbours[1])
		for c, flip := range flips {
			s.op(xor, flip, flip, own.plus(c*s.vectorBytes()))
			s.store(own.plus(c*s.vectorBytes()), flip)
		}
		s.argument(end, "step")
		s.increase(thresholds, end)
		s.increase(ends, imm(word))
	})
}

// statesAt returns the c-th vector of a unit's states, in the lanes' width. It may use scratch.
func (s sweepWriter) statesAt(scratch vec, unit mem, c int) operand {
	if s.lane == s.stored {
		return unit.plus(c * s.vectorBytes())
	}
	s.widenBytes(scratch, unit.plus(c*s.vectorBytes()/2))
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
func (s sweepWriter) decide(own mem, thresholds reg, on vec) (flips []vec) {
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
func (s sweepWriter) sparingClamped(flips []vec, own mem, p, free reg) {
	s.argument(p, "free_len")
	s.ifAbove(p, imm(0), func() {
		s.pointTo(p, own)
		s.subtractArgument(p, "states_base")
		s.argument(free, "free_base")
		s.increase(p, free)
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
