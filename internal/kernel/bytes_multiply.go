package kernel

import "github.com/deepbelief/deepbelief/internal/kernel/spec"

const (
	// byteSpeed is about how many multiply-adds of bytes take the time of one of floats.
	byteSpeed = 4
	// listedBelow is the share of quads under which going through lists beats going through the whole depth.
	listedBelow = 0.85
)

// band is up to a block of rows of the left operand of a product of bytes. Its sums are exact, so
// they are the same whether or not it skips zeros.
type band struct {
	data                []uint8
	rows, quads, stride int
	listed              bool
	offsets             []uint32
	starts              [block/spec.ListedRows + 1]uint32
	job                 uint64 // the product that it was last set for
}

// set makes b a view of data, which is padded as in Bytes, and lists the quads that are not zero.
func (b *band) set(t *Tier, data []uint8, rows, quads, stride int) {
	b.data, b.rows, b.quads, b.stride = data, rows, quads, stride
	tiles := (rows + spec.ListedRows - 1) / spec.ListedRows
	b.offsets = grown(b.offsets, tiles*quads+tile)
	t.listQuads(b.offsets, b.starts[:], data, tiles, stride)
	b.listed = float64(b.starts[tiles])*spec.ListedRows < listedBelow*float64(quads*wholeQuads(rows))
}

func wholeQuads(n int) int { return quad * quads(n) }

// multiply sets s.sums to init + scale·b·panel. It prefetches the rows in ahead.
func (b *band) multiply(t *Tier, s *scratch, panel []int8, cols int, scale float32, init []float32, initStride int, ahead []uintptr) {
	product, height := t.denseBytes, spec.DenseRows
	if b.listed {
		product, height = t.listedBytes, spec.ListedRows
	}
	tiles := (b.rows + height - 1) / height
	product(s.sums, b.data, panel, init, b.offsets, b.starts[:], tiles, cols, b.quads, b.stride, initStride,
		ahead, (len(ahead)+tiles-1)/tiles, scale)
}

// MultiplyBytes is Multiply for a·W, or a·Wᵀ if transposed. a must be in the Unit range.
func (m *Machine) MultiplyBytes(dst Matrix, a *Bytes, w *ByteWeights, transposed bool, f Finish) {
	depth, cols := Matrix{Rows: w.rows, Cols: w.cols}.shape(transposed)
	require(a.cols == depth && depth <= MaxByteDepth, "depths differ, or are too great")
	require(a.span == Unit, "bytes are not from 0 to 1")
	f.prepare(dst, a.rows, cols)
	*m.jobs++
	job, scale := *m.jobs, w.bound/(spec.Levels*spec.Levels)
	down, across := blocks(a.rows), blocks(cols)
	m.spread(down*across, work(a.rows, cols, depth/byteSpeed+moveCost), func(worker, task int) {
		// The workers share out the larger operand, and each reads all of the smaller.
		i, j, slot := task%down, task/down, task%down
		if a.rows > cols {
			i, j, slot = task/across, task%across, 0
		}
		s := m.scratchOf(worker)
		rows := s.band(slot)
		if rows.job != job || &rows.data[0] != &a.block(i, 0)[0] {
			rows.job = job
			rows.set(m.tier, a.block(i, 0), extent(a.rows, i), quads(depth), a.stride)
		}
		rows.multiply(m.tier, s, w.panel(j, transposed), extent(cols, j), scale, m.biasOf(s, f, j), 0, nil)
		m.finish(s, dst, f, i, j, rows.rows, extent(cols, j))
	})
}

// band returns one of the worker's own bands. Listing in each worker costs less than waiting for one to do it.
func (s *scratch) band(slot int) *band {
	for len(s.bands) <= slot {
		s.bands = append(s.bands, band{})
	}
	return &s.bands[slot]
}
