package trainers

import (
	"math"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/layers"
	"github.com/deepbelief/deepbelief/units"
)

// penalised is a Descender that adds the L1² penalty to a machine's gradient, and keeps its weights in the zero-sum
// gauge. The weights' gradient comes first, as [layers.Full] declares it.
type penalised struct {
	Descender
	weights  kernel.Matrix
	strength float32
	// groups holds the rows of each categorical visible unit, if the gauge is kept.
	groups []units.Span
	sums   []float32 // one for each hidden unit
}

// penalise returns the solver itself if the settings ask for neither the penalty nor the gauge.
func (c CD) penalise(solver Descender, machine layers.Machine) (Descender, error) {
	if c.L1Squared == 0 && !c.ZeroSum {
		return solver, nil
	}
	const onlyRBM = "unset for any machine but an RBM"
	full, isFull := machine.Coupling.(layers.Full)
	if !isFull && c.ZeroSum {
		return nil, Require(false, "zero sum", true, onlyRBM)
	} else if !isFull {
		return nil, Require(false, "l1 squared", c.L1Squared, onlyRBM)
	}
	weights := dense.View(full.Weights.Value().(*tensor.Dense))
	p := &penalised{Descender: solver, weights: weights, strength: float32(c.L1Squared), sums: make([]float32, weights.Cols)}
	for group, span := range machine.Visible.Groups() {
		_, isCategorical := group.(units.Categorical)
		if isCategorical && c.ZeroSum {
			p.groups = append(p.groups, span)
		}
	}
	return p, nil
}

func (p *penalised) Descend(tuning Tuning, gradients []gorgonia.ValueGrad) error {
	gradient, err := gradients[0].Grad()
	if err != nil {
		return err
	}
	if p.strength > 0 {
		p.addPenalty(dense.View(gradient.(*tensor.Dense)))
	}
	if err := p.Descender.Descend(tuning, gradients); err != nil {
		return err
	}
	p.centre()
	return nil
}

// addPenalty adds λ·sign(w)·(the hidden unit's mean |w|) to each weight's gradient.
func (p *penalised) addPenalty(gradient kernel.Matrix) {
	const signBit = 1 << 31
	pulls := p.sums
	clear(pulls)
	for row := range slices.Chunk(p.weights.Data, len(pulls)) {
		for j, w := range row[:len(pulls)] {
			pulls[j] += math.Float32frombits(math.Float32bits(w) &^ signBit)
		}
	}
	kernel.Scale(pulls, pulls, p.strength/float32(p.weights.Rows))
	for i := range p.weights.Rows {
		row, slopes := dense.Row(p.weights, i)[:len(pulls)], dense.Row(gradient, i)[:len(pulls)]
		for j, pull := range pulls {
			slopes[j] += math.Float32frombits(math.Float32bits(pull) | math.Float32bits(row[j])&signBit)
		}
	}
}

// centre makes each categorical unit's weights to each hidden unit sum to zero.
func (p *penalised) centre() {
	for _, span := range p.groups {
		clear(p.sums)
		for i := span.From; i < span.To; i++ {
			kernel.AddScaled(p.sums, dense.Row(p.weights, i), 1)
		}
		for i := span.From; i < span.To; i++ {
			kernel.AddScaled(dense.Row(p.weights, i), p.sums, -1/float32(span.To-span.From))
		}
	}
}
