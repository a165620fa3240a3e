package layers

import (
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/ops"
)

// Path is a machine part of the way from independent units, at β = 0, to a target machine, at β = 1. Its inputs
// are β times the target's, and the visible units get 1 − β times a base as well. Annealing, AIS and parallel
// tempering move along it.
//
// β is not an inverse temperature. The units' LogBase stays as it is, so that Gaussian units are still a
// distribution at β = 0.
type Path struct {
	Machine
	coupling *blended
}

// Along returns the machine at a point of its Path. beta is a column with a β for each row, or with one for all.
// base is a vector of the visible units' inputs at β = 0, or a matrix with a row of them for each case.
func (m Machine) Along(beta, base *gorgonia.Node) Path {
	m.needDraws()
	coupling := &blended{target: m, beta: beta, base: base, inputs: map[*gorgonia.Node]*gorgonia.Node{}}
	m.Coupling = coupling
	return Path{Machine: m, coupling: coupling}
}

// Gain is log p*(v) at the path's β, less that at β = from, as a float64 for each row. It is one factor of an
// annealed importance weight. p* is the unnormalised probability with the hidden units summed out.
func (p Path) Gain(v, from *gorgonia.Node) *gorgonia.Node {
	b := p.Builder
	return b.Keep(b.Ops.Gain(p.coupling.through(v), from, p.coupling.beta))
}

// Exchange is the move of parallel tempering. The rows of v are rungs of that many chains each, and the first
// rung should have β = 1. Neighbouring rungs offer to swap states. It returns the first rung's state in the
// target machine, every rung's state on the path, and the order from [ops.Engine.Swap].
func (p Path) Exchange(v *gorgonia.Node, chains int) (cold, all State, order *gorgonia.Node) {
	b, path := p.Builder, p.coupling.through(v)
	order = b.Keep(b.Ops.Swap(path, p.coupling.beta, chains, b.Random))
	if order == nil {
		return p.Infer(nil), p.Infer(nil), nil
	}
	// The hidden inputs move with their states, which spares a product.
	reordered := func(rows int) (visible, hiddenInput *gorgonia.Node) {
		return b.Keep(b.Ops.Reorder(v, order, rows)), b.Keep(b.Ops.Reorder(path.Input, order, rows))
	}
	coldVisible, coldInput := reordered(chains)
	cold = State{Visible: coldVisible, VisibleMean: coldVisible, Hidden: Given(b, p.Hidden, coldInput)}
	allVisible, allInput := reordered(order.Shape()[0])
	p.coupling.inputs[allVisible] = allInput
	return cold, p.Infer(allVisible), order
}

// blended is the coupling of a Path.
type blended struct {
	target     Machine
	beta, base *gorgonia.Node
	// inputs remembers the target's hidden input for each visible state, so that a step and its gain share one product.
	inputs map[*gorgonia.Node]*gorgonia.Node
}

func (c *blended) targetInput(v *gorgonia.Node) *gorgonia.Node {
	if c.inputs[v] == nil {
		c.inputs[v] = c.target.Coupling.Up(v)
	}
	return c.inputs[v]
}

func (c *blended) through(v *gorgonia.Node) ops.Path {
	return ops.Path{Clamped: c.target.clamped(v, c.targetInput(v)), Base: c.base}
}

func (c *blended) Up(v *gorgonia.Node) *gorgonia.Node {
	b := c.target.Builder
	return b.Keep(b.Ops.Blend(c.targetInput(v), c.beta, nil))
}

func (c *blended) Down(h *gorgonia.Node) *gorgonia.Node {
	b := c.target.Builder
	return b.Keep(b.Ops.Blend(c.target.Coupling.Down(h), c.beta, c.base))
}

func (c *blended) Learn(phases ...ops.Weighted) { c.target.Coupling.Learn(phases...) }
