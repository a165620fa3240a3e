package ops

import (
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/units"
)

// rowwise makes an op that computes each row of its output from that row of its inputs.
func (e *Engine) rowwise(name string, rows, cols int, compute func(out []float32, in []value, r int)) *op {
	o := &op{name: name, shape: tensor.Shape{rows, cols}}
	o.run = func(out value, in []value) {
		e.eachRow(rows, cols, func(_, r int) { compute(out.row(r), in, r) })
	}
	return o
}

// Mean is the expected state of the units, given their total input. It is differentiable.
func (e *Engine) Mean(input *gorgonia.Node, side units.Side) (*gorgonia.Node, error) {
	s := shapes{op: "mean"}
	rows, cols := s.matrix("the input", input, anySize, side.Size())
	if s.err != nil {
		return nil, s.err
	}
	o := e.rowwise(s.op, rows, cols, func(out []float32, in []value, r int) { side.Mean(out, in[0].row(r)) })
	o.meanOf = side
	o.differentiable = []bool{true}
	o.gradient = func(_ gorgonia.Nodes, out, grad *gorgonia.Node) (gorgonia.Nodes, error) {
		inputGrad, err := e.meanBackward(grad, out, side)
		return gorgonia.Nodes{inputGrad}, err
	}
	return o.apply(input)
}

func (e *Engine) meanBackward(grad, mean *gorgonia.Node, side units.Side) (*gorgonia.Node, error) {
	s := shapes{op: "mean gradient"}
	rows, cols := s.matrix("the mean", mean, anySize, side.Size())
	s.matrix("the gradient", grad, rows, cols)
	for _, group := range side {
		if _, ok := group.(units.Differentiable); !ok {
			s.fail("%s units have no Backward method", group.Spec().Kind)
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	return e.rowwise(s.op, rows, cols, func(out []float32, in []value, r int) {
		for group, span := range side.Groups() {
			group.(units.Differentiable).Backward(span.Of(out), span.Of(in[0].row(r)), span.Of(in[1].row(r)))
		}
	}).apply(grad, mean)
}
