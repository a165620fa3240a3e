package kernel

import (
	"math"

	"github.com/deepbelief/deepbelief/internal/kernel/spec"
)

// leastBound keeps the factor that turns weights into bytes finite.
const leastBound = 1.0 / (1 << 30)

// ByteWeights is a matrix W, rounded to bytes and laid out for both x·W and x·Wᵀ, which see the same
// numbers. It is a function of W alone. The zero value is ready to be packed, and packing again reuses its memory.
type ByteWeights struct {
	// up and down are panels of whole blocks, [panel][depth/4][64][4].
	up, down   []int8
	rows, cols int
	// bound is what the largest byte stands for.
	bound float32
}

// Bound is the largest magnitude among the weights, rounded up by at most an eighth. A weight's error is below Bound/127.
// It is +Inf if any weight is not finite, and then w is of no use.
func (w *ByteWeights) Bound() float32 { return w.bound }

// boundOf keeps three bits of a magnitude's fraction. It is coarse so that learning seldom changes it.
func boundOf(magnitude uint32) float32 {
	const dropped = 1<<20 - 1
	infinity := math.Float32bits(float32(math.Inf(1)))
	return max(leastBound, math.Float32frombits((min(magnitude, infinity)+dropped)&^dropped))
}

// panel returns panel j of W or of its transpose.
func (w *ByteWeights) panel(j int, transposed bool) []int8 {
	data, depth := w.up, w.rows
	if transposed {
		data, depth = w.down, w.cols
	}
	size := blocks(depth) * block * block
	return data[j*size:][:size]
}

// blocks returns block (i, j) of W in each layout.
func (w *ByteWeights) blocks(i, j int) (up, down []int8) {
	const size = block * block
	return w.panel(j, false)[i*size:][:size], w.panel(i, true)[j*size:][:size]
}

// PackWeights rounds src into dst, as roundAtRandom does.
func (m *Machine) PackWeights(dst *ByteWeights, src Matrix) {
	src.mustFit()
	if dst.rows != src.Rows || dst.cols != src.Cols || dst.bound == 0 {
		words := blocks(src.Rows) * blocks(src.Cols) * block * block / quad
		*dst = ByteWeights{bytesOf[int8](Aligned(words)), bytesOf[int8](Aligned(words)), src.Rows, src.Cols, 1}
	}
	across := blocks(src.Cols)
	m.forgetExtremes()
	m.spread(blocks(src.Rows)*across, work(src.Rows, src.Cols, moveCost), func(worker, task int) {
		s, i, j := m.scratchOf(worker), task/across, task%across
		m.tier.stage(s.staged, src.block(i, j), quad*quads(extent(src.Rows, i)), 1)
		m.packBlock(s, dst, s.staged, i, j)
	})
	m.settleBound(dst, src)
}

// packBlock packs block (i, j) from weights, which is padded with zeros. It assumes that the bound has not changed.
func (m *Machine) packBlock(s *scratch, dst *ByteWeights, weights []float32, i, j int) {
	up, down := dst.blocks(i, j)
	m.tier.packWeights(up, down, weights, s.seen[:], quads(extent(dst.rows, i)), spec.Levels/dst.bound)
}

func (m *Machine) forgetExtremes() {
	for i := range m.scratch {
		m.scratch[i].seen = extremes{}
	}
}

// settleBound packs the weights again if the blocks that were just packed call for another bound.
func (m *Machine) settleBound(dst *ByteWeights, src Matrix) {
	var largest uint32
	for i := range m.scratch {
		largest = max(largest, m.scratch[i].seen.largestMagnitude())
	}
	if bound := boundOf(largest); bound != dst.bound {
		dst.bound = bound
		m.PackWeights(dst, src)
	}
}
