package ops

import (
	"fmt"
	"slices"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// DiffWRT is all false for an op without a gradient. Grad fails on an op
// that lacks the method, even one that the cost does not depend on.
func (o *op) DiffWRT(inputs int) []bool {
	marks := make([]bool, inputs)
	copy(marks, o.differentiable)
	return marks
}

// SymDiff gives each gradient the shape and the type of its input.
func (o *op) SymDiff(inputs gorgonia.Nodes, output, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	matched := make(gorgonia.Nodes, len(inputs))
	if o.gradient == nil {
		return matched, nil
	}
	o.differentiated = true
	grads, err := o.gradient(inputs, output, grad)
	if err != nil {
		return nil, errors.Wrapf(err, "gradient of %s", o.name)
	}
	for i, differentiable := range o.DiffWRT(len(inputs)) {
		if !differentiable {
			continue
		}
		input := inputs[i]
		if i >= len(grads) || grads[i] == nil || !slices.Equal(grads[i].Shape(), input.Shape()) {
			return nil, errors.Errorf("gradient of %s: input %d needs one of shape %v", o.name, i+1, input.Shape())
		}
		if grads[i].Graph() != input.Graph() {
			return nil, errors.Errorf("gradient of %s: it must use only the nodes that it is given", o.name)
		}
		matched[i], err = cast(grads[i], input.Dtype())
		if err != nil {
			return nil, err
		}
	}
	return matched, nil
}

// backward is an op's gradient as a graph of its own. A LispMachine wants gradients as values,
// and this lets the one symbolic rule serve it too.
type backward struct {
	// given stands for the op's inputs, its output and the output's gradient.
	given, gradients gorgonia.Nodes
	machine          gorgonia.VM
}

// DoDiff adds to the gradient of each input, for a LispMachine.
func (o *op) DoDiff(_ gorgonia.ExecutionContext, inputs gorgonia.Nodes, output *gorgonia.Node) error {
	if o.gradient == nil {
		return nil
	}
	if o.backward == nil {
		built, err := o.newBackward()
		if err != nil {
			return err
		}
		o.backward = built
	}
	if err := o.backward.run(inputs, output); err != nil {
		return errors.Wrapf(err, "gradient of %s", o.name)
	}
	for i, gradient := range o.backward.gradients {
		if gradient == nil {
			continue
		}
		if err := accumulate(inputs[i], gradient); err != nil {
			return errors.Wrapf(err, "gradient of %s", o.name)
		}
	}
	return nil
}

func (o *op) newBackward() (*backward, error) {
	g := gorgonia.NewGraph()
	var given gorgonia.Nodes
	for i, like := range slices.Concat(o.inputs, gorgonia.Nodes{o.node, o.node}) {
		name := gorgonia.WithName(fmt.Sprint("given ", i))
		if like.IsScalar() {
			given = append(given, gorgonia.NewScalar(g, like.Dtype(), name))
		} else {
			shape := gorgonia.WithShape(like.Shape()...)
			given = append(given, gorgonia.NewTensor(g, like.Dtype(), like.Dims(), shape, name))
		}
	}
	arity := len(o.inputs)
	gradients, err := o.SymDiff(given[:arity], given[arity], given[arity+1])
	if err != nil {
		return nil, err
	}
	for i, gradient := range gradients {
		if gradient == nil {
			continue
		}
		gradients[i], err = Protect(gradient)
		if err != nil {
			return nil, err
		}
	}
	return &backward{given: given, gradients: gradients, machine: gorgonia.NewTapeMachine(g)}, nil
}

func (b *backward) run(inputs gorgonia.Nodes, output *gorgonia.Node) error {
	outputGrad, err := output.Grad()
	if err != nil {
		return err
	}
	var values []gorgonia.Value
	for _, input := range inputs {
		values = append(values, input.Value())
	}
	for i, v := range append(values, output.Value(), outputGrad) {
		if err := gorgonia.Let(b.given[i], v); err != nil {
			return err
		}
	}
	b.machine.Reset()
	return b.machine.RunAll()
}

// accumulate adds the value of term to the gradient that Gorgonia keeps beside the value of node.
func accumulate(node, term *gorgonia.Node) error {
	var added value
	if err := added.read(term.Value(), term); err != nil {
		return err
	}
	grad, err := node.Grad()
	if err != nil {
		return errors.WithStack(err)
	}
	switch grad := grad.(type) {
	case *gorgonia.F32:
		*grad += gorgonia.F32(added.Data[0])
	case *gorgonia.F64:
		*grad += gorgonia.F64(added.wide[0])
	case *tensor.Dense:
		if grad.RequiresIterator() || grad.DataOrder().IsColMajor() {
			return errors.Errorf("the gradient of %s is a view, and cannot be added to", node.Name())
		}
		view(grad).add(added)
	}
	return nil
}
