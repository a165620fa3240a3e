package ops

import (
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/internal/kernel"
)

// Scale is factor·x for a matrix x. It is differentiable.
func (e *Engine) Scale(x *gorgonia.Node, factor float64) (*gorgonia.Node, error) {
	s := shapes{op: "scale"}
	rows, cols := s.matrix("the input", x, anySize, anySize)
	if s.err != nil {
		return nil, s.err
	}
	o := e.rowwise(s.op, rows, cols, func(out []float32, in []value, r int) {
		kernel.Scale(out, in[0].row(r), float32(factor))
	})
	o.differentiable = []bool{true}
	o.gradient = func(_ gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
		inputGrad, err := e.Scale(grad, factor)
		return gorgonia.Nodes{inputGrad}, err
	}
	return o.apply(x)
}

// AddScaled is x + factor·y for matrices of one shape. Unlike Gorgonia's Add it
// never overwrites an input. It is differentiable.
func (e *Engine) AddScaled(x, y *gorgonia.Node, factor float64) (*gorgonia.Node, error) {
	s := shapes{op: "add"}
	if factor == -1 {
		s.op = "subtract"
	}
	rows, cols := s.matrix("the first input", x, anySize, anySize)
	s.matrix("the second input", y, rows, cols)
	if s.err != nil {
		return nil, s.err
	}
	o := e.rowwise(s.op, rows, cols, func(out []float32, in []value, r int) {
		x, y := in[0], in[1]
		copy(out, x.row(r))
		kernel.AddScaled(out, y.row(r), float32(factor))
	})
	o.differentiable = []bool{true, true}
	o.gradient = func(_ gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
		// Each input gets a node of its own, because solvers zero a gradient in place.
		var n nodes
		grads := gorgonia.Nodes{n.keep(e.Scale(grad, 1)), n.keep(e.Scale(grad, factor))}
		return grads, n.err
	}
	return o.apply(x, y)
}
