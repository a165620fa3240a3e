package kernel

import (
	"math"

	"github.com/deepbelief/deepbelief/internal/kernel/spec"
)

const (
	// leastBound keeps the factor that turns weights into bytes finite.
	leastBound = 1.0 / (1 << 30)
	// roundedStride is the bytes from row to row of a block of weights that waits to be packed. It suits transpose.
	roundedStride = block * quad
)

// ByteWeights is a matrix W, rounded to bytes and laid out for both x·W and x·Wᵀ, which see the same
// numbers. It is a function of W alone. The zero value is ready to be packed, and packing again reuses its memory.
type ByteWeights struct {
	// up and down are panels of whole blocks, [panel][depth/4][64], with a quad in each word.
	up, down   []float32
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
func (w *ByteWeights) panel(j int, transposed bool) []float32 {
	data, depth := w.up, w.rows
	if transposed {
		data, depth = w.down, w.cols
	}
	size := blocks(depth) * block * block / quad
	return data[j*size:][:size]
}

// blocks returns block (i, j) of W in each layout.
func (w *ByteWeights) blocks(i, j int) (up, down []float32) {
	const size = block * block / quad
	return w.panel(j, false)[i*size:][:size], w.panel(i, true)[j*size:][:size]
}

// PackWeights rounds src into dst, as roundAtRandom does.
func (m *Machine) PackWeights(dst *ByteWeights, src Matrix) {
	src.mustFit()
	if dst.rows != src.Rows || dst.cols != src.Cols || dst.bound == 0 {
		words := blocks(src.Rows) * blocks(src.Cols) * block * block / quad
		*dst = ByteWeights{Aligned(words), Aligned(words), src.Rows, src.Cols, 1}
	}
	across := blocks(src.Cols)
	m.forgetExtremes()
	m.spreadRuns(blocks(src.Rows)*across, across, work(src.Rows, src.Cols, moveCost), func(worker, task int) {
		s, i, j := m.scratchOf(worker), task/across, task%across
		m.packBlock(s, dst, src.block(i, j), i, j)
	})
	m.settleBound(dst, src)
}

// factor turns weights into bytes. It assumes that the bound has not changed, which settleBound then checks.
func (w *ByteWeights) factor() float32 { return spec.Levels / w.bound }

// packBlock packs block (i, j) from its weights.
func (m *Machine) packBlock(s *scratch, dst *ByteWeights, weights Matrix, i, j int) {
	rows, cols := weights.Rows, weights.Cols
	m.tier.quantise(s.roomToRound(rows, cols), weights.Data, s.seen[:], rows, cols, roundedStride, weights.Stride, dst.factor())
	m.layOut(s, dst, i, j)
}

// roomToRound returns the place for a block's rounded weights, with any padding cleared.
func (s *scratch) roomToRound(rows, cols int) []uint8 {
	rounded := bytesOf[uint8](s.padded)
	if rows < block || cols < block {
		for r := range block {
			*(*[block]uint8)(rounded[r*roundedStride:]) = [block]uint8{}
		}
	}
	return rounded
}

// layOut copies the rounded weights of block (i, j) to both layouts.
func (m *Machine) layOut(s *scratch, dst *ByteWeights, i, j int) {
	up, down := dst.blocks(i, j)
	rows := extent(dst.rows, i)
	m.tier.interleave(bytesOf[uint8](up), bytesOf[uint8](s.padded), quads(rows), roundedStride, 0)
	m.tier.transpose(down, s.padded, wholeTiles(rows), block/quad, block)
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
