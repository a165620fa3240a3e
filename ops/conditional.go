package ops

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/units"
)

// alternatives weighs the states of one visible variable against each other, for one worker.
// Its inputs are a Clamped's state, bias and input, and then the weights.
type alternatives struct {
	hidden         units.Side
	without, input []float32 // the hidden input without the variable, and with one of its states
	logWeights     []float64
}

func (e *Engine) newAlternatives(s *shapes, c Clamped, weights *gorgonia.Node, variables ...units.Variable) []alternatives {
	s.matrix("the weight matrix", weights, c.Units.Size(), c.Other.Size())
	for _, v := range variables {
		if v.From < 0 || v.To > c.Units.Size() || len(v.States) == 0 || slices.ContainsFunc(v.States, func(s units.State) bool { return s.Unit < 0 || s.Unit >= v.To-v.From }) {
			s.fail("the variable at columns %d to %d does not fit the units", v.From, v.To)
		}
	}
	if s.err != nil {
		return nil
	}
	workers := make([]alternatives, e.machine.Threads())
	for i, input := range e.scratch(c.Other.Size()) {
		workers[i] = alternatives{hidden: c.Other, input: input, without: kernel.Aligned(len(input))}
	}
	return workers
}

// weigh returns −F for row r with the variable in each of its states, less the other variables'
// own terms. unchanged is the hidden LogPartition of the row as it stands, if a state equals it.
func (a *alternatives) weigh(v units.Variable, in []value, r int, unchanged float64) []float64 {
	row, bias, weights := in[0].row(r), biasOf(in[1], r), in[3]
	a.logWeights = a.logWeights[:0]
	without, on := in[2].row(r), 0
	for i, x := range v.Of(row) {
		if x != 0 {
			if on++; on == 1 {
				without = a.without[:copy(a.without, without)]
			}
			kernel.AddScaled(without, weights.row(v.From+i), -x)
		}
	}
	for _, state := range v.States {
		unit, logPartition := v.From+state.Unit, unchanged
		if row[unit] != state.Value || on > 1 || on == 1 && state.Value == 0 {
			copy(a.input, without)
			kernel.AddScaled(a.input, weights.row(unit), state.Value)
			logPartition = a.hidden.LogPartition(a.input)
		}
		a.logWeights = append(a.logWeights, float64(state.Value*bias[unit])+logPartition)
	}
	return a.logWeights
}

// Conditional is the exact distribution of one discrete visible variable given all the others,
// with the hidden units summed out: p(state) ∝ exp(−F). It has a column for each state. What the
// clamped state holds for the variable itself does not matter. weights is visible × hidden.
func (e *Engine) Conditional(c Clamped, weights *gorgonia.Node, v units.Variable) (*gorgonia.Node, error) {
	s := shapes{op: "conditional"}
	rows := c.check(&s)
	workers := e.newAlternatives(&s, c, weights, v)
	if s.err != nil {
		return nil, s.err
	}
	o := op{name: s.op, shape: tensor.Shape{rows, len(v.States)}}
	o.run = func(out value, in []value) {
		e.eachRow(rows, len(v.States)*c.Other.Size(), func(worker, r int) {
			logWeights := workers[worker].weigh(v, in, r, c.Other.LogPartition(in[2].row(r)))
			logTotal := floats.LogSumExp(logWeights)
			for i, w := range logWeights {
				out.row(r)[i] = float32(math.Exp(w - logTotal))
			}
		})
	}
	return o.apply(c.State, c.Bias, c.Input, weights)
}

// MarginalFreeEnergy is FreeEnergy with one discrete visible variable summed out as well.
func (e *Engine) MarginalFreeEnergy(c Clamped, weights *gorgonia.Node, v units.Variable) (*gorgonia.Node, error) {
	s := shapes{op: "marginal free energy"}
	rows := c.check(&s)
	workers := e.newAlternatives(&s, c, weights, v)
	if s.err != nil {
		return nil, s.err
	}
	return e.perCase(s.op, rows, len(v.States)*c.Other.Size(), func(in []value, worker, r int) float64 {
		state, bias := in[0].row(r), biasOf(in[1], r)
		others := dense.Dot(state, bias) - dense.Dot(v.Of(state), v.Of(bias)) + c.Units.LogBase(state)
		return -others - floats.LogSumExp(workers[worker].weigh(v, in, r, c.Other.LogPartition(in[2].row(r))))
	}).apply(c.State, c.Bias, c.Input, weights)
}

// PseudoLikelihood is Σᵢ log p(vᵢ | the other visible variables), exactly, as a float64 for each
// row. Every visible variable must be discrete and in one of its states: see [Engine.Round].
func (e *Engine) PseudoLikelihood(c Clamped, weights *gorgonia.Node) (*gorgonia.Node, error) {
	s := shapes{op: "pseudo-likelihood"}
	rows := c.check(&s)
	variables := s.variables(c.Units)
	workers := e.newAlternatives(&s, c, weights, variables...)
	if s.err != nil {
		return nil, s.err
	}
	return e.perCase(s.op, rows, c.Units.Size()*c.Other.Size(), func(in []value, worker, r int) (total float64) {
		unchanged := c.Other.LogPartition(in[2].row(r))
		for _, v := range variables {
			logWeights := workers[worker].weigh(v, in, r, unchanged)
			total += logWeights[v.Nearest(in[0].row(r))] - floats.LogSumExp(logWeights)
		}
		return total
	}).apply(c.State, c.Bias, c.Input, weights)
}

// Round moves each discrete variable to its nearest state.
func (e *Engine) Round(x *gorgonia.Node, side units.Side) (*gorgonia.Node, error) {
	s := shapes{op: "round"}
	rows, cols := s.matrix("the input", x, anySize, side.Size())
	variables := s.variables(side)
	if s.err != nil {
		return nil, s.err
	}
	return e.rowwise(s.op, rows, cols, func(out []float32, in []value, r int) {
		for _, v := range variables {
			v.Set(out, v.Nearest(in[0].row(r)))
		}
	}).apply(x)
}

func (s *shapes) variables(side units.Side) []units.Variable {
	variables, ok := side.Variables()
	if !ok {
		s.fail("the units (%v) are not all discrete", side)
	}
	return variables
}
