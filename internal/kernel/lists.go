package kernel

import "slices"

const (
	// sparseDepth is the least depth at which lists repay the cost of making and walking them.
	sparseDepth = 32
	// The density is judged from up to probes runs of probeLength words.
	probes, probeLength = 8, 1024
)

// blockLists is the non-zero elements of a block of rows.
type blockLists struct {
	chunks  []chunkLists
	values  []float32
	offsets []uint32
}

// chunkLists is the lists of one chunk of depth, end to end.
type chunkLists struct {
	values  []float32
	offsets []uint32
	ends    [block]uint32
	ones    bool // every value is 1, as in sampled states
}

func (b *blockLists) fill(t *Tier, src Matrix) {
	room := src.Rows*src.Cols + tile // compress writes past the end of a list
	b.chunks, b.values, b.offsets = grown(b.chunks, (src.Cols+chunk-1)/chunk), grown(b.values, room), grown(b.offsets, room)
	values, offsets := b.values, b.offsets
	for c := range b.chunks {
		l, n := &b.chunks[c], 0
		for r := range src.Rows {
			n += t.compress(values[n:], src.row(r)[c*chunk:min(src.Cols, (c+1)*chunk)], offsets[n:])
			l.ends[r] = uint32(n)
		}
		l.values, l.offsets, values, offsets = values[:n], offsets[:n], values[n:], offsets[n:]
		l.ones = !slices.ContainsFunc(l.values, func(x float32) bool { return x != 1 })
	}
}

// SuitsBFloat16 reports whether products with src on the left are faster in bfloat16, which skips no zeros.
func (m *Machine) SuitsBFloat16(src Matrix) bool {
	src.mustFit()
	return m.tier.HasBFloat16() && !src.empty() && m.density(src) > m.tier.pairedAbove
}

// density estimates the share of non-zero elements from runs spread along the diagonal.
func (m *Machine) density(src Matrix) float64 {
	values := m.scratchOf(0).sums
	runs, length, found := min(probes, src.Rows), min(probeLength, src.Cols), 0
	m.probed = grown(m.probed, length+tile)
	for i := range runs {
		run := src.row(i * src.Rows / runs)[i*(src.Cols-length)/runs:][:length]
		found += m.tier.compress(values, run, m.probed)
	}
	return float64(found) / float64(runs*length)
}

// grown returns n elements of any value, in buffer if they fit.
func grown[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }
