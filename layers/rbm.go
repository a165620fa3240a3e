package layers

import (
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/units"
)

// RBM is a restricted Boltzmann machine: a Machine with a Full coupling.
type RBM struct {
	Machine
	// Weights is W, visible × hidden; the biases are a and b.
	Weights, VisibleBias, HiddenBias *gorgonia.Node
}

// RBM returns the machine that has this coupling between these units.
func (f Full) RBM(visible, hidden units.Side) *RBM {
	return &RBM{
		Machine: Machine{Builder: f.Builder, Visible: visible, Hidden: hidden, Coupling: f},
		Weights: f.Weights, VisibleBias: f.VisibleBias, HiddenBias: f.HiddenBias,
	}
}

// Fwd is HiddenMean, with any error so far.
func (r *RBM) Fwd(v *gorgonia.Node) (*gorgonia.Node, error) {
	return forward(r.Builder, v, r.HiddenMean(v))
}

// Learnables returns the parameters that Fwd depends on. The visible bias is not one of
// them, and gorgonia.Grad refuses a parameter that the cost does not depend on.
func (r *RBM) Learnables() gorgonia.Nodes { return gorgonia.Nodes{r.Weights, r.HiddenBias} }

// Parameters returns the weights and both biases, on which FreeEnergy depends.
func (r *RBM) Parameters() gorgonia.Nodes {
	return gorgonia.Nodes{r.Weights, r.VisibleBias, r.HiddenBias}
}

// HiddenMean is E[h | v].
func (r *RBM) HiddenMean(v *gorgonia.Node) *gorgonia.Node { return r.HiddenGiven(v).Mean }

// VisibleMean is E[v | h].
func (r *RBM) VisibleMean(h *gorgonia.Node) *gorgonia.Node { return r.VisibleGiven(h).Mean }

// SampleHidden draws hidden states that have the given mean. HiddenGiven also serves units that a mean does not
// determine.
func (r *RBM) SampleHidden(mean *gorgonia.Node) *gorgonia.Node {
	b := r.Builder
	return b.Keep(b.Ops.Sample(mean, r.Hidden, b.Random))
}

// PseudoLikelihood is Σᵢ log p(vᵢ | the other visible variables), a float64 for each row. The
// visible units must be discrete; values between their states are rounded.
func (r *RBM) PseudoLikelihood(v *gorgonia.Node) *gorgonia.Node {
	b := r.Builder
	states := b.Keep(b.Ops.Round(v, r.Visible))
	return b.Keep(b.Ops.PseudoLikelihood(r.Clamped(states), r.Weights))
}

// Learn declares the gradient of the negative log-likelihood, given the data's phase and the model's.
func (r *RBM) Learn(positive, negative ops.Phase) {
	r.For(positive.Visible).LearnFrom(Contrast(positive, negative)...)
}
