package layers

import (
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/ops"
)

// Full is the Coupling that joins every visible unit to every hidden one: −E(v,h) = a·v + b·h + vᵀWh.
type Full struct {
	Builder *graph.Builder
	// Weights is W, visible × hidden; the biases are the vectors a and b.
	Weights, VisibleBias, HiddenBias *gorgonia.Node
}

// Up is v·W + b.
func (f Full) Up(v *gorgonia.Node) *gorgonia.Node {
	b := f.Builder
	return b.Keep(b.Ops.Affine(v, ops.Map{Weights: f.Weights, Bias: f.HiddenBias}))
}

// Down is h·Wᵀ + a.
func (f Full) Down(h *gorgonia.Node) *gorgonia.Node {
	b := f.Builder
	return b.Keep(b.Ops.Affine(h, ops.Map{Weights: f.Weights, Transposed: true, Bias: f.VisibleBias}))
}

// Biases implements Biased.
func (f Full) Biases() (visible, hidden *gorgonia.Node) { return f.VisibleBias, f.HiddenBias }

// Learn implements Coupling.
func (f Full) Learn(phases ...ops.Weighted) { f.declare(phases, phases) }

// LearnCentered implements Centerable:
//
//	ΔW = Δ⟨(v − μ)ᵀ(h − λ)⟩    Δa = Δ⟨v⟩ − ΔW·λ    Δb = Δ⟨h⟩ − μ·ΔW
func (f Full) LearnCentered(offsets ops.Phase, phases ...ops.Weighted) {
	b := f.Builder
	centered := mapPhases(phases, func(p ops.Phase) ops.Phase {
		return ops.Phase{
			Visible: b.Keep(b.Ops.AddRow(p.Visible, offsets.Visible, nil, -1)),
			Hidden:  b.Keep(b.Ops.AddRow(p.Hidden, offsets.Hidden, nil, -1)),
		}
	})
	f.declare(centered, append(BiasCorrections(b, offsets, centered), phases...))
}

// BiasCorrections returns phases whose VisibleSum is −ΔW·λ and whose HiddenSum is −μ·ΔW, where ΔW is the
// PhaseSum of the centered phases.
func BiasCorrections(b *graph.Builder, offsets ops.Phase, centered []ops.Weighted) []ops.Weighted {
	corrections, err := b.Ops.ProjectPhaseSum(offsets, centered...)
	b.Keep(nil, err)
	return []ops.Weighted{{Phase: corrections, Weight: -1}}
}

func (f Full) declare(forWeights, forBiases []ops.Weighted) {
	b := f.Builder
	b.Learn(f.Weights, b.Keep(b.Ops.PhaseSum(forWeights...)))
	b.Learn(f.VisibleBias, b.Keep(b.Ops.VisibleSum(forBiases...)))
	b.Learn(f.HiddenBias, b.Keep(b.Ops.HiddenSum(forBiases...)))
}
