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

// addUp is the sum of nodes of one shape, as the given type and in memory of its own. It is differentiable.
func addUp(name string, dtype tensor.Dtype, terms ...*gorgonia.Node) (*gorgonia.Node, error) {
	shape := terms[0].Shape()
	for _, term := range terms {
		if !slices.Equal(term.Shape(), shape) {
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

func readByBuiltIn(x *gorgonia.Node) bool {
	return slices.ContainsFunc(readersOf(x), func(reader *gorgonia.Node) bool { return opOf(reader) == nil })
}
