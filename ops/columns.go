package ops

import (
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/units"
)

// Join puts the columns of right after those of left. It is differentiable.
func (e *Engine) Join(left, right *gorgonia.Node) (*gorgonia.Node, error) {
	s := shapes{op: "join"}
	rows, split := s.matrix("the left part", left, anySize, anySize)
	_, more := s.matrix("the right part", right, rows, anySize)
	if s.err != nil {
		return nil, s.err
	}
	o := e.rowwise(s.op, rows, split+more, func(out []float32, in []value, r int) {
		left, right := in[0], in[1]
		copy(out, left.row(r))
		copy(out[split:], right.row(r))
	})
	o.joins = true
	o.differentiable = []bool{true, true}
	o.gradient = func(_ gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
		var n nodes
		grads := gorgonia.Nodes{
			n.keep(e.Columns(grad, units.Span{To: split})),
			n.keep(e.Columns(grad, units.Span{From: split, To: split + more})),
		}
		return grads, n.err
	}
	return o.apply(left, right)
}

// Part is Columns without a copy, where the span is all of x or a matrix that x was joined from. It then returns
// that node itself, so a graph.Program can pass over the Join, and fuse the ops on either side of it.
func (e *Engine) Part(x *gorgonia.Node, span units.Span) (*gorgonia.Node, error) {
	if x == nil || x.Dims() != 2 {
		return e.Columns(x, span)
	}
	if span.From == 0 && span.To == x.Shape()[1] {
		return x, nil
	}
	o := opOf(x)
	if o == nil || !o.joins {
		return e.Columns(x, span)
	}
	left, right := o.inputs[0], o.inputs[1]
	split := left.Shape()[1]
	switch {
	case span.To <= split:
		return e.Part(left, span)
	case span.From >= split:
		return e.Part(right, units.Span{From: span.From - split, To: span.To - split})
	}
	return e.Columns(x, span)
}

// Columns copies a span of the columns of x. It is differentiable.
func (e *Engine) Columns(x *gorgonia.Node, span units.Span) (*gorgonia.Node, error) {
	s := shapes{op: "columns"}
	rows, cols := s.matrix("the input", x, anySize, anySize)
	if span.From < 0 || span.From >= span.To || span.To > cols {
		s.fail("columns %d to %d are not within 0 to %d", span.From, span.To, cols)
	}
	if s.err != nil {
		return nil, s.err
	}
	o := e.rowwise(s.op, rows, span.To-span.From, func(out []float32, in []value, r int) {
		copy(out, span.Of(in[0].row(r)))
	})
	o.differentiable = []bool{true}
	o.gradient = func(_ gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
		padded, err := e.Pad(grad, span.From, cols-span.To)
		return gorgonia.Nodes{padded}, err
	}
	return o.apply(x)
}

// Pad adds columns of zeros before and after those of x. It is differentiable.
func (e *Engine) Pad(x *gorgonia.Node, before, after int) (*gorgonia.Node, error) {
	s := shapes{op: "pad"}
	rows, cols := s.matrix("the input", x, anySize, anySize)
	if before < 0 || after < 0 {
		s.fail("the padding is %d and %d columns; neither may be negative", before, after)
	}
	if s.err != nil {
		return nil, s.err
	}
	o := e.rowwise(s.op, rows, before+cols+after, func(out []float32, in []value, r int) {
		clear(out)
		copy(out[before:], in[0].row(r))
	})
	o.differentiable = []bool{true}
	o.gradient = func(_ gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
		inner, err := e.Columns(grad, units.Span{From: before, To: before + cols})
		return gorgonia.Nodes{inner}, err
	}
	return o.apply(x)
}

// Repeat makes that many adjacent copies of each row of x.
func (e *Engine) Repeat(x *gorgonia.Node, times int) (*gorgonia.Node, error) {
	s := shapes{op: "repeat"}
	rows, cols := s.matrix("the input", x, anySize, anySize)
	if times < 1 {
		s.fail("a row cannot be repeated %d times", times)
	}
	if s.err != nil {
		return nil, s.err
	}
	return e.rowwise(s.op, rows*times, cols, func(out []float32, in []value, r int) {
		copy(out, in[0].row(r/times))
	}).apply(x)
}

// Clamp takes each element from known, or from guess where known is NaN.
func (e *Engine) Clamp(known, guess *gorgonia.Node) (*gorgonia.Node, error) {
	s := shapes{op: "clamp"}
	rows, cols := s.matrix("the known values", known, anySize, anySize)
	s.matrix("the guess", guess, rows, cols)
	if s.err != nil {
		return nil, s.err
	}
	return e.rowwise(s.op, rows, cols, func(out []float32, in []value, r int) {
		known, guess := in[0], in[1]
		copy(out, guess.row(r))
		for c, x := range known.row(r) {
			if !dense.IsBlank(x) {
				out[c] = x
			}
		}
	}).apply(known, guess)
}
