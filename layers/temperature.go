package layers

import (
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/ops"
)

// At returns the machine at a temperature T, where p(v,h) ∝ exp(−Energy(v,h)/T). That widens Gaussian units
// and leaves their means as they are. Its energies are in units of T.
func (m Machine) At(temperature float64) Machine {
	if temperature == 1 {
		return m
	}
	m.Builder.Keep(nil, ops.CheckTemperature(temperature))
	m.needDraws()
	m.Visible = m.Visible.Heated(temperature)
	m.Hidden = m.Hidden.Heated(temperature)
	m.Coupling = scaled{Coupling: m.Coupling, builder: m.Builder, factor: 1 / temperature}
	return m
}

// scaled multiplies a coupling's inputs by a factor. It learns as the coupling does.
type scaled struct {
	Coupling
	builder *graph.Builder
	factor  float64
}

func (s scaled) Up(v *gorgonia.Node) *gorgonia.Node {
	return s.builder.Keep(s.builder.Ops.Scale(s.Coupling.Up(v), s.factor))
}

func (s scaled) Down(h *gorgonia.Node) *gorgonia.Node {
	return s.builder.Keep(s.builder.Ops.Scale(s.Coupling.Down(h), s.factor))
}
