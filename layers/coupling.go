package layers

import (
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/ops"
)

// Coupling is the weights and biases of a machine: the part of its energy that is linear in each side,
//
//	−E(v,h) = h·Up(v) + v·Down(0) = v·Down(h) + h·Up(0).
//
// Every node has one case in each row. Errors are left with the builder, and a nil node gives a nil result.
type Coupling interface {
	// Up is the hidden units' total input, their bias included.
	Up(v *gorgonia.Node) *gorgonia.Node
	// Down is the visible units' total input, their bias included.
	Down(h *gorgonia.Node) *gorgonia.Node
	// Learn declares Σ weight·⟨−∂E/∂θ⟩ over the phases as the gradient of each parameter θ, with Builder.Learn.
	// Each mean is over that phase's own rows.
	Learn(phases ...ops.Weighted)
}

// Biased is a Coupling that has Down(0) and Up(0) at hand, which spares a product in each energy. Training
// starts a bias that is a parameter, and all zeros, from the data.
type Biased interface {
	// Biases returns each as a vector, or as a matrix with a row for each case.
	Biases() (visible, hidden *gorgonia.Node)
}

// Centerable is a Coupling that can learn with the centering trick (Melchior, Fischer and Wiskott, 2016).
type Centerable interface {
	// LearnCentered is Learn for the same model written in terms of v − μ and h − λ, mapped back to the usual
	// parameters. offsets holds μ and λ, which are vectors near the mean activities. The weights sum to zero.
	LearnCentered(offsets ops.Phase, phases ...ops.Weighted)
}

// Contrast weighs two phases so that Learn gets the gradient of the negative log-likelihood. The likelihood
// rises along the positive phase's statistics less the negative's, and solvers descend.
func Contrast(positive, negative ops.Phase) []ops.Weighted {
	return []ops.Weighted{{Phase: negative, Weight: 1}, {Phase: positive, Weight: -1}}
}

// mapPhases applies a change to each phase, and keeps its weight.
func mapPhases(phases []ops.Weighted, change func(ops.Phase) ops.Phase) []ops.Weighted {
	changed := make([]ops.Weighted, len(phases))
	for i, p := range phases {
		changed[i] = ops.Weighted{Phase: change(p.Phase), Weight: p.Weight}
	}
	return changed
}
