package kernel

import "github.com/deepbelief/deepbelief/internal/kernel/spec"

// ByteTerm is a Term of bytes. X must be in the Unit range, and Y may be Signed.
type ByteTerm struct {
	X, Y  *Bytes
	Scale float32
}

// byteProducts is magnitude·XᵀY for the terms of one magnitude, end to end, with their signs in Y.
// So the two phases of a contrast are one exact sum.
type byteProducts struct {
	magnitude float32
	quads     int
	x         []band // a view of xWords for each block of the result's rows
	// xWords is Xᵀ, with rows padded to whole tiles. yWords is panels, [panel][quads][64].
	xWords, yWords []float32
	sources        []ByteTerm // set only while packing
}

// planBytes sorts the terms by magnitude, and makes room for them.
func (o *Outer) planBytes(terms []ByteTerm) {
	o.bytes = o.bytes[:0]
	for _, term := range terms {
		require(term.X.cols == o.rows && term.Y.cols == o.cols && term.X.rows == term.Y.rows, "shapes differ")
		require(term.X.span == Unit && term.Y.span != Wide && term.X.rows <= MaxByteDepth, "bytes are out of range, or too many")
		if term.Scale != 0 && term.X.rows > 0 {
			p := o.productsFor(max(term.Scale, -term.Scale), quads(term.X.rows))
			p.sources, p.quads = append(p.sources, term), p.quads+quads(term.X.rows)
		}
	}
	for i := range o.bytes {
		p := &o.bytes[i]
		p.x = grown(p.x, blocks(o.rows))
		p.xWords = resized(p.xWords, blocks(o.rows)*block*wholeTiles(p.quads))
		p.yWords = resized(p.yWords, blocks(o.cols)*block*p.quads)
	}
}

// productsFor finds products of that magnitude with room for more quads, or adds them with the buffers that they had before.
func (o *Outer) productsFor(magnitude float32, more int) *byteProducts {
	for i := range o.bytes {
		if p := &o.bytes[i]; p.magnitude == magnitude && (p.quads+more)*quad <= MaxByteDepth {
			return p
		}
	}
	p := extend(&o.bytes)
	p.magnitude, p.quads, p.sources = magnitude, 0, p.sources[:0]
	return p
}

// packX packs the i-th block of the rows of Xᵀ, which has that many.
func (p *byteProducts) packX(t *Tier, s *scratch, i, rows int) {
	stride := wholeTiles(p.quads)
	s.strip = resized(s.strip, stride*block)
	rest := s.strip
	for _, term := range p.sources {
		t.interleave(bytesOf[uint8](rest), term.X.block(0, i), quads(term.X.rows), term.X.stride, 0)
		rest = rest[quads(term.X.rows)*block:]
	}
	clear(rest)
	words := p.xWords[i*block*stride:]
	t.transpose(words, s.strip, stride, wholeTiles(rows), stride)
	p.x[i].set(t, bytesOf[uint8](words), rows, p.quads, stride*quad)
}

func (p *byteProducts) panel(j int) []float32 { return p.yWords[j*p.quads*block:][:p.quads*block] }

func (p *byteProducts) packY(t *Tier, j int) {
	rest := p.panel(j)
	t.claim(bytesOf[uint8](rest), len(rest)/tile, cacheLine)
	for _, term := range p.sources {
		var negate uint32
		if term.Scale < 0 {
			negate = ^negate
		}
		t.interleave(bytesOf[uint8](rest), term.Y.block(0, j), quads(term.Y.rows), term.Y.stride, negate)
		rest = rest[quads(term.Y.rows)*block:]
	}
}

// add sets s.sums to init plus block (i, j) of the products, which has cols columns, in the given unit.
func (p *byteProducts) add(s *scratch, i, j, cols int, unit float32, init []float32, initStride int, ahead []uintptr) {
	scale := p.magnitude / unit / (spec.Levels * spec.Levels)
	next := upcoming{written: ahead}
	if (j+1)*p.quads*block < len(p.yWords) {
		next.read = p.panel(j + 1) // which another worker may have packed
	}
	p.x[i].multiply(s, p.panel(j), cols, scale, init, initStride, next)
}
