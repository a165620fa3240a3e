package layers

import (
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/units"
)

// LearnFrom declares a weighted sum of the phases' statistics as the gradient: for the coupling's parameters, and
// then for any that the visible and the hidden units own. See [Contrast].
func (m Machine) LearnFrom(phases ...ops.Weighted) {
	m.Coupling.Learn(phases...)
	m.learnUnits(phases)
}

// LearnCentered is LearnFrom with the centering trick. The coupling must be [Centerable].
func (m Machine) LearnCentered(offsets ops.Phase, phases ...ops.Weighted) {
	centerable, ok := m.Coupling.(Centerable)
	if !ok {
		m.fail("a %T has no LearnCentered method, which centering needs", m.Coupling)
		return
	}
	centerable.LearnCentered(offsets, phases...)
	m.learnUnits(phases)
}

func (m Machine) learnUnits(phases []ops.Weighted) {
	m.learnSide(m.Visible, phases, func(p ops.Phase) ops.UnitTerm { return ops.UnitTerm{State: p.Visible} })
	m.learnSide(m.Hidden, phases, func(p ops.Phase) ops.UnitTerm {
		if p.HiddenInput == nil {
			return ops.UnitTerm{Input: m.Coupling.Up(p.Visible)}
		}
		return ops.UnitTerm{Input: p.HiddenInput}
	})
}

func (m Machine) learnSide(side units.Side, phases []ops.Weighted, activity func(ops.Phase) ops.UnitTerm) {
	b, parameters := m.Builder, side.Parameters()
	if len(parameters) == 0 {
		return
	}
	terms := make([]ops.UnitTerm, len(phases))
	for i, p := range phases {
		terms[i] = activity(p.Phase)
		terms[i].Weight = p.Weight
	}
	gradients, err := b.Ops.UnitGradients(side, b.Random, terms...)
	b.Keep(nil, err)
	for i, gradient := range gradients {
		b.Learn(b.Parameter(parameters[i].Name, parameters[i].Value), gradient)
	}
}
