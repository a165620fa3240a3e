package ops

import (
	"slices"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Cast returns x, of any shape, as float32 or float64. If it has that type already, the result is x itself.
// It is differentiable. Our ops round float64 inputs by themselves, so Cast is for joining their results to Gorgonia's.
func (e *Engine) Cast(x *gorgonia.Node, dtype tensor.Dtype) (*gorgonia.Node, error) {
	s := shapes{op: "cast"}
	s.floats("the input", x)
	if !isFloat(dtype) {
		s.fail("the type is %v; it must be float32 or float64", dtype)
	}
	if s.err != nil {
		return nil, s.err
	}
	return cast(x, dtype)
}

func isFloat(dtype tensor.Dtype) bool { return dtype == tensor.Float32 || dtype == tensor.Float64 }

func cast(x *gorgonia.Node, dtype tensor.Dtype) (*gorgonia.Node, error) {
	if x.Dtype() == dtype {
		return x, nil
	}
	return addUp("to "+dtype.String(), dtype, x)
}

// Copy returns x, of any shape, in memory of its own. It is differentiable.
func (e *Engine) Copy(x *gorgonia.Node) (*gorgonia.Node, error) {
	s := shapes{op: "copy"}
	s.floats("the input", x)
	if s.err != nil {
		return nil, s.err
	}
	return addUp(s.op, x.Dtype(), x)
}

// Sum adds up nodes of any one shape. The result is float64 if any term is, and the sum of one term is that
// term. Terms such as those of [Engine.PhaseSum] become one sum of outer products, which a [Gradient] need not store.
func (e *Engine) Sum(terms ...*gorgonia.Node) (*gorgonia.Node, error) {
	s := shapes{op: "sum"}
	s.some(len(terms))
	for _, term := range terms {
		s.floats("a term", term)
	}
	if s.err != nil {
		return nil, s.err
	}
	if len(terms) == 1 {
		return terms[0], nil
	}
	dtype := tensor.Float32
	var products []outer
	var others gorgonia.Nodes
	for _, term := range terms {
		if term.Dtype() == tensor.Float64 {
			dtype = tensor.Float64
		}
		o := opOf(term)
		if o != nil && o.factors != nil {
			products = append(products, o.factors.products...)
		} else {
			others = append(others, term)
		}
	}
	if len(products) > 0 {
		merged, err := e.sumOuters("sum of outer products", products...)
		if err != nil || len(others) == 0 {
			return merged, err
		}
		others = append(others, merged)
	}
	return addUp(s.op, dtype, others...)
}

// addUp is the sum of nodes of one shape, as the given type and in memory of its own. It is differentiable.
func addUp(name string, dtype tensor.Dtype, terms ...*gorgonia.Node) (*gorgonia.Node, error) {
	shape := terms[0].Shape()
	for _, term := range terms {
		// Gorgonia's derivatives may give a column for a vector, which Eq allows.
		if !term.Shape().Eq(shape) {
			return nil, errors.Errorf("%s: the terms have shapes %v and %v", name, shape, term.Shape())
		}
	}
	o := op{name: name, shape: shape.Clone(), wide: dtype == tensor.Float64}
	o.run = func(out value, in []value) {
		out.set(in[0])
		for _, term := range in[1:] {
			out.add(term)
		}
	}
	o.differentiable = slices.Repeat([]bool{true}, len(terms))
	o.gradient = func(in gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
		var n nodes
		var grads gorgonia.Nodes
		for _, term := range in {
			grads = append(grads, n.keep(addUp("copy", term.Dtype(), grad)))
		}
		return grads, n.err
	}
	return o.apply(terms...)
}

// Protect returns a node whose value after a run is that of x. Gorgonia's own ops may overwrite
// their inputs, so if any of them reads x, the result is a copy. Call it once the graph is complete.
func Protect(x *gorgonia.Node) (*gorgonia.Node, error) {
	if !isFloat(x.Dtype()) || !readByBuiltIn(x) {
		return x, nil
	}
	return addUp("copy", x.Dtype(), x)
}

// OwnsValue reports whether a node's value has memory that no other node shares or overwrites.
func OwnsValue(x *gorgonia.Node) bool { return opOf(x) != nil && !readByBuiltIn(x) }

func readByBuiltIn(x *gorgonia.Node) bool {
	return slices.ContainsFunc(readersOf(x), func(reader *gorgonia.Node) bool { return opOf(reader) == nil })
}
