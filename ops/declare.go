package ops

import (
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// declaration is the gradient that has been declared for a parameter so far.
type declaration struct {
	parameter, total *gorgonia.Node
	superseded       bool // a later declaration includes this one
	attached         bool
	joinsAutodiff    bool // gorgonia.Grad has given the parameter a gradient too
}

// Declare adds a gradient to what parameter.Grad returns after a run on any of Gorgonia's machines,
// just as gorgonia.Grad does. It is graph.Builder.Learn for a graph of your own.
func (e *Engine) Declare(parameter, gradient *gorgonia.Node) error {
	s := shapes{op: "declare"}
	s.floats("the parameter", parameter)
	if s.err != nil || !s.want("the gradient", gradient, tensor.Float32, parameter.Shape()...) {
		return s.err
	}
	terms := gorgonia.Nodes{gradient}
	for _, reader := range readersOf(parameter) {
		earlier := opOf(reader)
		if earlier != nil && earlier.declares != nil && !earlier.declares.superseded {
			earlier.declares.superseded = true
			terms = append(terms, earlier.declares.total)
		}
	}
	total, err := addUp("gradient", parameter.Dtype(), terms...)
	if err != nil {
		return err
	}
	d := &declaration{parameter: parameter, total: total}
	sum := opOf(total)
	add := sum.run
	sum.run = func(out value, in []value) {
		d.attach()
		add(out, in)
	}
	// The result is a scalar, because a LispMachine accepts no other root.
	deliver := &op{name: "learn", declares: d}
	deliver.run = func(value, []value) { deliver.failure = d.deliver() }
	_, err = deliver.apply(total, parameter)
	return err
}

// attach waits for the first run, because gorgonia.Grad passes over a parameter that has a gradient already.
func (d *declaration) attach() {
	if d.attached || d.superseded {
		return
	}
	d.attached = true
	d.joinsAutodiff = d.parameter.Deriv() != nil
	gorgonia.SetDerivOf(d.total, d.parameter)
}

// deliver does what the machine has left undone.
func (d *declaration) deliver() error {
	if d.superseded {
		return nil
	}
	// Only a LispMachine keeps a gradient beside every node, and it knows nothing of SetDerivOf.
	if _, err := d.total.Grad(); err == nil {
		return accumulate(d.parameter, d.total)
	}
	grad, err := d.parameter.Grad()
	if err == nil && d.joinsAutodiff && grad == d.total.Value() {
		return errors.Errorf("%s has gradients from both Learn and gorgonia.Grad; "+
			"to add them up, the machine needs gorgonia.BindDualValues", d.parameter.Name())
	}
	return errors.WithStack(err)
}
