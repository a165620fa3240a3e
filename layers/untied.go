package layers

import (
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/ops"
)

// Untied returns a recognition layer and its generative layer as the RBM that they came from. Once up-down has
// untied their weights it has no energy, and is fit only for Gibbs steps.
func Untied(recognition, generative *Dense) Machine {
	return Machine{
		Builder: recognition.Builder, Visible: generative.Units, Hidden: recognition.Units,
		Coupling: untied{recognition, generative},
	}
}

type untied struct{ recognition, generative *Dense }

func (u untied) Up(v *gorgonia.Node) *gorgonia.Node   { return u.recognition.Input(v) }
func (u untied) Down(h *gorgonia.Node) *gorgonia.Node { return u.generative.Input(h) }

func (u untied) Learn(...ops.Weighted) {
	Machine{Builder: u.recognition.Builder}.fail("untied layers learn by LearnToPredict, not from phases")
}
