package graph

import (
	"slices"
	"sync"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/ops"
)

// learned is a parameter and the terms of its gradient.
type learned struct {
	parameter *gorgonia.Node
	terms     gorgonia.Nodes
}

// Learn declares the gradient of a cost with respect to a parameter. All that is declared
// for one parameter, by Learn or by Minimise, adds up to one gradient.
//
// A Program gives it in [Program.Gradients]. On a graph of your own, the parameter's Grad method
// gives it after a run, as it would after gorgonia.Grad; [Builder.Learned] lists those parameters.
func (b *Builder) Learn(parameter, gradient *gorgonia.Node) {
	switch {
	case !isParameter(parameter) || gradient == nil:
		b.fail(errors.New("Learn needs a parameter and its gradient"))
	case !slices.Equal(parameter.Shape(), gradient.Shape()):
		b.fail(errors.Errorf("%s has shape %v, but its gradient has shape %v",
			parameter.Name(), parameter.Shape(), gradient.Shape()))
	}
	if b.err != nil {
		return
	}
	i := slices.Index(b.Learned(), parameter)
	if i < 0 {
		i = len(b.learned)
		b.learned = append(b.learned, learned{parameter: parameter})
	}
	b.learned[i].terms = append(b.learned[i].terms, gradient)
	if !b.inProgram {
		b.fail(b.Ops.Declare(parameter, gradient))
	}
}

// Learned returns the parameters that have a declared gradient, in the order of their first declarations.
func (b *Builder) Learned() (parameters gorgonia.Nodes) {
	for _, l := range b.learned {
		parameters = append(parameters, l.parameter)
	}
	return parameters
}

// differentiating guards the global constants that Gorgonia's derivatives race on.
var differentiating sync.Mutex

// Minimise is Learn by autodiff: it declares the gradient of the mean of costs, a vector or
// a scalar, for each parameter. It may be called for several costs.
func (b *Builder) Minimise(costs *gorgonia.Node, parameters gorgonia.Nodes) {
	if costs == nil || slices.Contains(parameters, nil) {
		b.fail(errors.New("Minimise needs costs and parameters, none of them nil"))
	}
	if b.err != nil {
		return
	}
	differentiating.Lock()
	defer differentiating.Unlock()
	mean := b.Keep(gorgonia.Mean(costs))
	if mean == nil {
		return
	}
	terms := b.differentiate(mean, parameters)
	for _, parameter := range parameters {
		if len(terms[parameter]) == 0 && !slices.Contains(b.Learned(), parameter) {
			b.fail(errors.Errorf("no gradient passes from the cost to %s", parameter.Name()))
		}
		for _, term := range terms[parameter] {
			b.Learn(parameter, term)
		}
		delete(terms, parameter) // tied weights may be listed twice
	}
}

// differentiate returns the terms of the cost's gradient for each parameter, from the ops' own derivatives. It
// stands in for gorgonia.Grad, which answers a second cost on one graph with the first one's gradient, and
// which would multiply out the outer products of tied weights in order to add them.
func (b *Builder) differentiate(cost *gorgonia.Node, parameters gorgonia.Nodes) map[*gorgonia.Node]gorgonia.Nodes {
	nodes := slices.Clone(b.graph.AllNodes()) // each comes after its inputs
	varies := varyingWith(parameters, nodes)
	terms := map[*gorgonia.Node]gorgonia.Nodes{}
	if varies[cost] {
		terms[cost] = gorgonia.Nodes{b.one(cost)}
	}
	for _, node := range slices.Backward(nodes) {
		if len(terms[node]) == 0 || node.IsVar() {
			continue
		}
		op, ok := node.Op().(gorgonia.SDOp)
		if !ok {
			b.fail(errors.Errorf("%v has no derivative", node.Op()))
		}
		grad := b.Keep(b.Ops.Sum(terms[node]...))
		if b.err != nil {
			return nil
		}
		inputs := ops.InputsOf(node)
		grads, err := op.SymDiff(inputs, node, grad)
		if err != nil {
			b.fail(errors.WithStack(err))
			return nil
		}
		for i, differentiable := range op.DiffWRT(len(inputs)) {
			if differentiable && varies[inputs[i]] {
				terms[inputs[i]] = append(terms[inputs[i]], grads[i])
			}
		}
	}
	return terms
}

// varyingWith marks the nodes that depend on the parameters, other than through an op that passes no gradient.
func varyingWith(parameters, nodes gorgonia.Nodes) map[*gorgonia.Node]bool {
	varies := map[*gorgonia.Node]bool{}
	for _, parameter := range parameters {
		varies[parameter] = true
	}
	for _, node := range nodes {
		inputs := ops.InputsOf(node)
		passes := slices.Repeat([]bool{true}, len(inputs))
		op, ok := node.Op().(gorgonia.SDOp)
		if ok && len(inputs) > 0 {
			passes = op.DiffWRT(len(inputs))
		}
		for i := range passes {
			varies[node] = varies[node] || passes[i] && varies[inputs[i]]
		}
	}
	return varies
}

// one is the gradient of a scalar with respect to itself.
func (b *Builder) one(scalar *gorgonia.Node) *gorgonia.Node {
	one := ops.Custom{Name: "1", Float64: scalar.Dtype() == gorgonia.Float64}
	one.Forward = func(call *ops.Call) error {
		copy(call.Out.Float32s, []float32{1})
		copy(call.Out.Float64s, []float64{1})
		return nil
	}
	return b.Keep(b.Ops.Apply(one, scalar))
}
