package models

import (
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/layers"
	"github.com/deepbelief/deepbelief/units"
)

// Bipartite is a Model that is a Boltzmann machine with two sides, as an RBM is. This one method gives it Gibbs
// chains, annealing, log Z and contrastive training.
type Bipartite interface {
	Model
	// Machine adds the model to a graph, bound to its parameters.
	Machine(b *graph.Builder) layers.Machine
}

// SidesOf returns the units of a model's machine.
func SidesOf(m Bipartite) (visible, hidden units.Side, err error) {
	b := graph.On(gorgonia.NewGraph(), 0)
	machine := m.Machine(b)
	return machine.Visible, machine.Hidden, b.Err()
}

// UnitParameters lists the parameters that a side's units own, under names that begin with prefix.
func UnitParameters(prefix string, side units.Side) (parameters []Parameter) {
	for _, p := range side.Parameters() {
		parameters = append(parameters, Parameter{Name: prefix + p.Name, Value: p.Value})
	}
	return parameters
}
