package layers

import (
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/units"
)

// Sparse is the Coupling of an RBM in which each case has only some of the visible units, as a user has only some
// ratings (Salakhutdinov, Mnih and Hinton, 2007). The absent ones are in neither the energy nor the gradient.
// Visible values are laid out as [ops.Presence] says, not one case to a row.
//
// It models what a baseline leaves unexplained. With μ the visible mean under the baseline's input alone,
//
//	−E(v,h) = v·baseline + b·h + (v − μ)ᵀW(h − ½).
type Sparse struct {
	Builder             *graph.Builder
	Weights, HiddenBias *gorgonia.Node
	ops.Presence
	// Baseline is each entry's input, laid out like the values. Visible is the units of one row of that layout.
	Baseline *gorgonia.Node
	Visible  units.Side
}

// Machine returns the machine that has this coupling and these hidden units.
func (s Sparse) Machine(hidden units.Side) Machine {
	return Machine{Builder: s.Builder, Visible: s.Visible, Hidden: hidden, Coupling: s}
}

func (s Sparse) centeredVisible(v *gorgonia.Node) *gorgonia.Node {
	b := s.Builder
	return b.Keep(b.Ops.AddScaled(v, b.Keep(b.Ops.Mean(s.Baseline, s.Visible)), -1))
}

func (s Sparse) centeredHidden(h *gorgonia.Node) *gorgonia.Node {
	if h == nil {
		return nil
	}
	b := s.Builder
	half := b.Parameter("half", dense.Filled(0.5, h.Shape()[1]))
	return b.Keep(b.Ops.AddRow(h, half, nil, -1))
}

// Up is (v − μ)·W + b.
func (s Sparse) Up(v *gorgonia.Node) *gorgonia.Node {
	b := s.Builder
	product := b.Keep(b.Ops.SparseUp(s.Presence, s.centeredVisible(v), s.Weights))
	return b.Keep(b.Ops.AddRow(product, s.HiddenBias, nil, 1))
}

// Down is (h − ½)·Wᵀ + baseline, at the present units.
func (s Sparse) Down(h *gorgonia.Node) *gorgonia.Node {
	b := s.Builder
	product := b.Keep(b.Ops.SparseDown(s.Presence, s.centeredHidden(h), s.Weights))
	return b.Keep(b.Ops.AddScaled(product, s.Baseline, 1))
}

// Learn implements Coupling, for the weights and the hidden bias.
func (s Sparse) Learn(phases ...ops.Weighted) {
	b := s.Builder
	if b.Err() != nil {
		return
	}
	centered := mapPhases(phases, func(p ops.Phase) ops.Phase {
		return ops.Phase{Visible: s.centeredVisible(p.Visible), Hidden: s.centeredHidden(p.Hidden)}
	})
	b.Learn(s.Weights, b.Keep(b.Ops.SparsePhaseSum(s.Presence, s.Weights.Shape()[0], centered...)))
	b.Learn(s.HiddenBias, b.Keep(b.Ops.HiddenSum(phases...)))
}

// LearnCentered is Learn, because the energy is centered already, on offsets of its own.
func (s Sparse) LearnCentered(_ ops.Phase, phases ...ops.Weighted) { s.Learn(phases...) }
