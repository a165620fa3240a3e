package trainers

import (
	"math"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/ops"
)

// Tunable is a solver that follows a Schedule: Tune is called before each step.
type Tunable interface{ Tune(Tuning) }

// Stateful is a solver that can be checkpointed. Gorgonia's are not.
type Stateful interface {
	// State returns float32 vectors and matrices, which Restore takes back.
	State() []*tensor.Dense
	Restore([]*tensor.Dense)
}

// solverState is what a solver remembers from step to step.
type solverState struct{ tensors []*tensor.Dense }

// State implements Stateful.
func (s *solverState) State() []*tensor.Dense { return s.tensors }

// Restore implements Stateful.
func (s *solverState) Restore(state []*tensor.Dense) { s.tensors = state }

// slot returns the i-th tensor, which starts as zeros.
func (s *solverState) slot(i int, shape tensor.Shape) []float32 {
	if i == len(s.tensors) {
		s.tensors = append(s.tensors, dense.New(shape...))
	}
	return dense.View(s.tensors[i]).Data
}

// Momentum is gradient descent with momentum. It is a gorgonia.Solver.
// Unlike Gorgonia's own, it applies weight decay to the weights, and to matrices only.
type Momentum struct {
	Tuning
	solverState
}

// Tune implements Tunable.
func (m *Momentum) Tune(t Tuning) { m.Tuning = t }

// Step updates the parameters, which must come in the same order each time.
func (m *Momentum) Step(model []gorgonia.ValueGrad) error {
	rule := ops.Rule{Rate: float32(m.Rate), Momentum: float32(m.Momentum), Decay: float32(m.WeightDecay)}
	for i, p := range model {
		if err := apply(rule, p, m.slot(i, shapeOf(p)), nil); err != nil {
			return errors.Wrapf(err, "parameter %d", i+1)
		}
	}
	return nil
}

// Adam is the solver of Kingma and Ba (2015), with β₁ = Momentum, β₂ = 0.999 and ε = 1e-8. Each
// step also shrinks matrices by the fraction Rate·WeightDecay. It is a gorgonia.Solver.
type Adam struct {
	Tuning
	solverState
}

// Tune implements Tunable.
func (a *Adam) Tune(t Tuning) { a.Tuning = t }

// Step updates the parameters, which must come in the same order each time.
func (a *Adam) Step(model []gorgonia.ValueGrad) error {
	const beta2, epsilon = 0.999, 1e-8
	// The two running means start at zero. filled is the share of each that gradients make up so far.
	filled := a.slot(0, tensor.Shape{2})
	if len(filled) != 2 {
		return errors.New("the restored state is not Adam's")
	}
	filled[0] += float32(1-a.Momentum) * (1 - filled[0])
	filled[1] += (1 - beta2) * (1 - filled[1])
	root := math.Sqrt(float64(filled[1]))
	rule := ops.Rule{
		Rate: float32(a.Rate*root) / filled[0], Momentum: float32(a.Momentum), Decay: float32(a.Rate * a.WeightDecay),
		Memory: beta2, Epsilon: float32(epsilon * root),
	}
	for i, p := range model {
		mean := a.slot(1+2*i, shapeOf(p))
		square := a.slot(2+2*i, shapeOf(p))
		if err := apply(rule, p, mean, square); err != nil {
			return errors.Wrapf(err, "parameter %d", i+1)
		}
	}
	return nil
}

// shapeOf avoids Value where it can, because an ops.Gradient takes that as a change to its parameter.
func shapeOf(p gorgonia.ValueGrad) tensor.Shape {
	shaped, ok := p.(interface{ Shape() tensor.Shape })
	if ok {
		return shaped.Shape()
	}
	return p.Value().Shape()
}

// apply decays only matrices.
func apply(rule ops.Rule, p gorgonia.ValueGrad, velocity, square []float32) error {
	if shapeOf(p).Dims() < 2 {
		rule.Decay = 0
	}
	return rule.Apply(p, velocity, square)
}
