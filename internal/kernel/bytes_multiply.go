package kernel

import "github.com/deepbelief/deepbelief/internal/kernel/spec"

const (
	// byteSpeed is about how many multiply-adds of bytes take the time of one of floats.
	byteSpeed = 4
	// listedBelow is the share of quads under which going through lists beats going through the whole depth.
	listedBelow = 0.85
)

// band is up to a block of rows of the left operand of a product of bytes.
type band struct {
	rows, stride int
	chunks       []byteChunk
	job          uint64 // the product that it was last set for
}

// byteChunk is as much of a band's depth as keeps its part of a panel in the nearest cache. Its sums are
// exact, so they are the same whether or not it skips zeros.
type byteChunk struct {
	data         []uint8
	first, quads int
	listed       bool
	offsets      []uint32
	starts       [block/spec.ListedRows + 1]uint32
}

// set makes b a view of data, which is padded as in Bytes, and lists the quads that are not zero.
func (b *band) set(t *Tier, data []uint8, rows, depth, stride int) {
	count := max(1, (depth+chunk-1)/chunk)
	size, tiles := wholeTiles((depth+count-1)/count), (rows+spec.ListedRows-1)/spec.ListedRows
	b.rows, b.stride, b.chunks = rows, stride, grown(b.chunks, count)
	for i := range b.chunks {
		c := &b.chunks[i]
		c.first = i * size
		c.data, c.quads = data[c.first*quad:], min(size, depth-c.first)
		c.offsets = grown(c.offsets, tiles*c.quads+tile)
		t.listQuads(c.offsets, c.starts[:], c.data, tiles, wholeTiles(c.quads), stride)
		c.listed = float64(c.starts[tiles])*spec.ListedRows < listedBelow*float64(c.quads*quad*quads(rows))
	}
}

// multiply sets s.sums to init + scale·b·panel. It prefetches the rows in ahead.
func (b *band) multiply(t *Tier, s *scratch, panel []float32, cols int, scale float32, init []float32, initStride int, ahead []uintptr) {
	for i := range b.chunks {
		c, share := &b.chunks[i], len(ahead)/(len(b.chunks)-i)
		product, tiles := t.denseBytes, (b.rows+spec.DenseRows-1)/spec.DenseRows
		if c.listed {
			product, tiles = t.listedBytes, (b.rows+spec.ListedRows-1)/spec.ListedRows
		}
		product(s.sums, c.data, bytesOf[int8](panel[c.first*block:]), init, c.offsets, c.starts[:],
			tiles, cols, c.quads, b.stride, initStride, ahead[:share], (share+tiles-1)/tiles, scale)
		init, initStride, ahead = s.sums, block, ahead[share:]
	}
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
		if rows.job != job || &rows.chunks[0].data[0] != &a.block(i, 0)[0] {
			rows.job = job
			rows.set(m.tier, a.block(i, 0), extent(a.rows, i), quads(depth), a.stride)
		}
		f.claim(m.tier, i, j, rows.rows)
		ahead := s.ahead[:0]
		if j+1 < across && a.rows <= cols {
			// Each block of rows fetches its part of the next panel.
			part := min(quads(depth)/down, mostAhead)
			ahead = appendRows(ahead, w.panel(j+1, transposed)[i*part*block:], part, block)
		}
		rows.multiply(m.tier, s, w.panel(j, transposed), extent(cols, j), scale, m.biasOf(s, f, j), 0, ahead)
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
