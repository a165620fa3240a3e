package ops

import (
	"math"
	"slices"
	"sync/atomic"

	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/units"
)

// PseudoLikelihood is Σᵢ log p(vᵢ | the other visible variables), exactly, as a float64 for each
// row. Every visible variable must be discrete and in one of its states: see [Engine.Round].
func (e *Engine) PseudoLikelihood(c Clamped, weights *gorgonia.Node) (*gorgonia.Node, error) {
	s := shapes{op: "pseudo-likelihood"}
	rows := c.check(&s)
	variables := s.variables(c.Units)
	a := e.newAlternatives(&s, c, weights, variables...)
	if s.err != nil {
		return nil, s.err
	}
	products := newProductForm(a)
	o := e.perCase(s.op, rows, c.Units.Size()*c.Other.Size(), func(_ []value, worker, r int) float64 {
		if products.usable {
			return products.pseudoLikelihood(worker, r)
		}
		var total logShares
		unchanged := a.unchanged(r)
		for i, v := range variables {
			total.add(a.weigh(worker, i, r, unchanged), v.Nearest(a.state.row(r)))
		}
		return total.sum()
	})
	return o.preceded(func(in []value) {
		a.begin(in)
		products.begin(e)
	}).apply(c.State, c.Bias, c.Input, weights)
}

// logShares adds up logs of softmax shares. It multiplies their denominators, to take few logs.
type logShares struct{ logs, excess float64 } // the denominators' product is 1 + excess

func (l *logShares) add(logWeights []float64, chosen int) {
	largest := logWeights[0]
	for _, w := range logWeights[1:] {
		if w > largest {
			largest = w
		}
	}
	others := -1.0
	for _, w := range logWeights {
		if w == largest {
			others++
		} else {
			others += math.Exp(w - largest)
		}
	}
	l.logs += logWeights[chosen] - largest
	l.excess += others * (1 + l.excess)
	if l.excess > 1e200 {
		l.logs, l.excess = l.sum(), 0
	}
}

func (l *logShares) sum() float64 { return l.logs - math.Log1p(l.excess) }

// productForm weighs alternatives several times as fast, by [kernel.Logistics]. It needs binary hidden
// units, variables that are either two-valued or one-hot, and weights of moderate size.
type productForm struct {
	*alternatives
	usable bool
	// steps has, for each visible unit, the change from a variable's first value to its second, or 1 if it is one-hot.
	steps  []float32
	shifts []kernel.Shift
	// These are each worker's hidden units, given the whole row and given all but one variable.
	present, absent []kernel.Logistics
}

func isTwoValued(v units.Variable) bool { return v.To-v.From == 1 && len(v.States) == 2 }

func newProductForm(a *alternatives) *productForm {
	p := &productForm{alternatives: a}
	for _, group := range a.hidden {
		if _, ok := group.(units.Bernoulli); !ok {
			return p
		}
	}
	steps := slices.Repeat([]float32{1}, a.visible.Size())
	for _, v := range a.variables {
		switch {
		case isTwoValued(v):
			steps[v.From] = v.States[1].Value - v.States[0].Value
		case slices.ContainsFunc(v.States, func(s units.State) bool { return s.Value != 1 }):
			return p
		}
	}
	p.steps, p.shifts = steps, make([]kernel.Shift, len(steps))
	for range a.workers {
		p.present = append(p.present, kernel.NewLogistics(a.hidden.Size()))
		p.absent = append(p.absent, kernel.NewLogistics(a.hidden.Size()))
	}
	return p
}

func (p *productForm) begin(e *Engine) {
	var tooLarge atomic.Bool
	e.eachRow(len(p.steps), 4*p.weights.Cols, func(_, unit int) {
		if !p.shifts[unit].Set(p.weights.row(unit), p.steps[unit]) {
			tooLarge.Store(true)
		}
	})
	p.usable = p.steps != nil && !tooLarge.Load()
}

func (p *productForm) pseudoLikelihood(worker, r int) float64 {
	w, present, absent := &p.workers[worker], p.present[worker], p.absent[worker]
	present.Set(p.input.row(r))
	var total logShares
	for i, v := range p.variables {
		logWeights, current := p.ownTerms(w, i, r), v.Nearest(p.state.row(r))
		switch {
		case isTwoValued(v) && current == 0:
			logWeights[1] += present.Raised(&p.shifts[v.From])
		case isTwoValued(v):
			logWeights[0] += present.Lowered(&p.shifts[v.From])
		default:
			without, _ := p.inputWithout(w, v, r)
			absent.Set(without)
			for k, state := range v.States {
				logWeights[k] += absent.Raised(&p.shifts[v.From+state.Unit])
			}
		}
		total.add(logWeights, current)
	}
	return total.sum()
}
