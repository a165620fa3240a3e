package main

// laneWidth is the size of a lane in bytes.
type laneWidth int

const (
	byteLanes laneWidth = 1
	halfLanes laneWidth = 2
	wordLanes laneWidth = 4
)

// laneISA adds what the sweeps need to a back end: signed integer lanes of each width.
type laneISA interface {
	// addressable returns m in a form that any load can take at no cost. It may put the address in scratch.
	addressable(m mem, scratch reg) mem
	// widenBytes loads half a vector of bytes, and extends their signs to 16 bits.
	widenBytes(dst vec, m mem)
	// narrow packs low and then high into lanes of half their width, with saturation.
	narrow(from laneWidth, dst, low, high vec)
	addLanes(w laneWidth, dst, x, y vec)
	subLanes(w laneWidth, dst, x, y vec)
	// above sets the lanes of dst where x > y, and clears the others. It takes 32-bit lanes as floats.
	above(w laneWidth, dst, x vec, y operand)
	// floorToInt and intToFloat convert 32-bit lanes.
	floorToInt(dst, x vec)
	intToFloat(dst, x vec)
}

// laneWriter is a writer with those instructions.
type laneWriter struct {
	*writer
	laneISA
}

func withLanes(w *writer) laneWriter {
	switch a := w.isa.(type) {
	case *avx2:
		return laneWriter{w, lanesAVX2{lanesX86{&a.x86}}}
	case *avx512:
		return laneWriter{w, lanesAVX512{lanesX86{&a.x86}}}
	case *neon:
		return laneWriter{w, lanesNEON{a}}
	}
	panic("the back end has no narrow lanes")
}

// vectorBytes is the size of a vector.
func (w laneWriter) vectorBytes() int { return w.lanes() * word }

func (w laneWriter) newVectors(n int) []vec {
	vectors := make([]vec, n)
	for i := range vectors {
		vectors[i] = w.vec()
	}
	return vectors
}
