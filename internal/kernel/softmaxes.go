package kernel

import "sync"

// MaxSoftmaxWidth is the most states of a group in Softmaxes.
const MaxSoftmaxWidth = block

// Softmaxes is up to a block of softmax groups, of any widths, that lie end to end in a row. It gives each
// group a lane of the vectors, which is faster than giving it a vector or two. Its methods take slices of
// all the groups' units, and may write the slice that they read.
type Softmaxes struct {
	routines            *unitRoutines
	count, states, size int // groups, the states of the widest, and units

	starts                 [block]uint32
	widths, largest, total [block]float32
	panel                  []float32
	row                    []float32 // a copy with room for whole vectors past its end
}

var softmaxPool = sync.Pool{New: func() any {
	return &Softmaxes{routines: Active().units, panel: Aligned(block * block), row: Aligned((block + 1) * block)}
}}

// BorrowSoftmaxes returns a Softmaxes with no groups.
func BorrowSoftmaxes() *Softmaxes {
	s := softmaxPool.Get().(*Softmaxes)
	s.count, s.states, s.size = 0, 0, 0
	return s
}

// Return gives the Softmaxes back.
func (s *Softmaxes) Return() { softmaxPool.Put(s) }

// Add appends a group. It reports false if there is no room, or if the width is not from 1 to MaxSoftmaxWidth.
func (s *Softmaxes) Add(width int) bool {
	g := s.count
	if g >= block || width < 1 || width > MaxSoftmaxWidth {
		return false
	}
	s.starts[g], s.widths[g] = uint32(s.size), float32(width)
	s.count, s.states, s.size = g+1, max(s.states, width), s.size+width
	return true
}

// Size is the number of units.
func (s *Softmaxes) Size() int { return s.size }

// Mean writes each group's softmax.
func (s *Softmaxes) Mean(mean, input []float32) {
	require(len(mean) == s.size, "lengths differ")
	s.softmax(input)
	s.routines.fromPanel(s.row, s.panel, s.starts[:s.count], s.states)
	copy(mean, s.row)
}

// Sample turns one unit of each group on, in proportion to its mean, with the number at the group's first unit.
func (s *Softmaxes) Sample(state, mean []float32, key Key, position uint32) {
	s.load(mean)
	s.choose(state, key, position)
}

// Draw is Mean followed by Sample.
func (s *Softmaxes) Draw(state, input []float32, key Key, position uint32) {
	s.softmax(input)
	s.choose(state, key, position)
}

// LogPartition is the sum over the groups of log Σ exp(input).
func (s *Softmaxes) LogPartition(input []float32) float64 {
	s.softmax(input)
	total := s.total[:s.count]
	s.routines.log(total, total)
	return s.routines.wideSum(s.largest[:s.count]) + s.routines.wideSum(total)
}

func (s *Softmaxes) load(src []float32) {
	require(len(src) == s.size, "lengths differ")
	// The lanes that are left over get groups of their own, past the end.
	for g := s.count; g%tile != 0; g++ {
		s.starts[g], s.widths[g] = uint32(s.size), 1
	}
	copy(s.row, src)
	s.routines.toPanel(s.panel, s.row, s.starts[:s.count], s.states)
}

func (s *Softmaxes) softmax(input []float32) {
	s.load(input)
	s.routines.softmaxPanel(s.panel, s.widths[:s.count], s.largest[:], s.total[:], s.states)
}

func (s *Softmaxes) choose(state []float32, key Key, position uint32) {
	require(len(state) == s.size, "lengths differ")
	chosen := s.total[:s.count]
	s.routines.choose(chosen, s.panel, s.widths[:s.count], s.starts[:], s.states, position, key.low, key.high)
	clear(state)
	for g, k := range chosen {
		state[int(s.starts[g])+min(int(k), int(s.widths[g])-1)] = 1
	}
}
