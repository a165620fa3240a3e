package models

import (
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
)

// Layers describes each layer's units in words, from the data upward.
func Layers(m Model) []string {
	var layers []string
	for _, side := range m.Architecture().Layers {
		layers = append(layers, side.String())
	}
	return layers
}

// Outlined is a Model that [Draw] can draw.
type Outlined interface {
	// Outline adds the computation that shows the model best, for data x.
	Outline(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node
}

// Draw returns the model's expression graph for one row, in Graphviz's DOT language.
// For a generative model it is an up-pass, a Gibbs step at the top, and a down-pass.
func Draw(m Model) (string, error) {
	outlined, ok := m.(Outlined)
	if !ok {
		return "", errors.Errorf("a model of kind %s has no graph to draw", m.Kind())
	}
	program, err := graph.NewFrozenProgram(0, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		return gorgonia.Nodes{outlined.Outline(b, in[0])}
	})
	if err != nil {
		return "", err
	}
	return program.Draw(dense.New(1, max(m.Architecture().Width(), 1)))
}

// Outline implements Outlined.
func (r *RBM) Outline(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return r.AsDBN().Outline(b, x)
}

// Outline implements Outlined.
func (d *DBN) Outline(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	top := d.Top.Memory(b)
	v := top.WithLabel(d.Up(b).Mean(x))
	machine := top.For(v)
	next := machine.Step(machine.HiddenGiven(v).Sample())
	return d.Down(b).Mean(top.Features(next.Visible))
}
