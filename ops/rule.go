package ops

import (
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
)

// Rule is one step of gradient descent with momentum and weight decay:
//
//	velocity ← Momentum·velocity − Rate·(gradient + Decay·parameter)
//	parameter ← parameter + velocity
//
// Given a mean square as well, it is a step of Adam without bias correction:
//
//	velocity ← Momentum·velocity + (1 − Momentum)·gradient
//	square ← Memory·square + (1 − Memory)·gradient²
//	parameter ← (1 − Decay)·parameter − Rate·velocity/(√square + Epsilon)
type Rule struct{ Rate, Momentum, Decay, Memory, Epsilon float32 }

// Apply updates a float32 or float64 parameter, which is a [Gradient] or a node of a graph of your own.
// velocity has as many elements, and so has square unless it is nil.
func (r Rule) Apply(parameter gorgonia.ValueGrad, velocity, square []float32) error {
	gradient, ok := parameter.(*Gradient)
	if ok {
		return gradient.Descend(velocity, square, r)
	}
	return r.applyStored(parameter, velocity, square)
}

// applyStored is Apply with whatever Grad returns.
func (r Rule) applyStored(parameter gorgonia.ValueGrad, velocity, square []float32) error {
	stored, err := parameter.Grad()
	if err != nil {
		return errors.WithStack(err)
	}
	weights, _ := parameter.Value().(*tensor.Dense)
	grad, _ := stored.(*tensor.Dense)
	if !dense.IsContiguous(weights) || !dense.IsContiguous(grad) ||
		grad.Dtype() != weights.Dtype() || grad.Size() != weights.Size() {
		return errors.New("it and its gradient must be contiguous tensors of one size, both float32 or both float64")
	}
	if err := checkState(weights.Size(), velocity, square); err != nil {
		return err
	}
	if weights.Dtype() == tensor.Float64 {
		r.applyWide(dense.Float64s(weights), dense.Float64s(grad), velocity, square)
	} else {
		state := kernel.State{W: dense.View(weights).Data, Velocity: velocity, Square: square}
		kernel.Descend(state, dense.View(grad).Data, kernel.Rule(r))
	}
	_, ours := parameter.(*Gradient)
	if !ours {
		clear(grad.Raw) // Gorgonia's machine adds to it
	}
	return nil
}

// applyWide finds the step in float32, as the move of weights that start at zero, and adds it in float64.
func (r Rule) applyWide(weights, grad []float64, velocity, square []float32) {
	penalty, shrink := float64(r.Decay), 0.0
	if square != nil {
		penalty, shrink = 0, float64(r.Decay)
	}
	narrowed := make([]float32, len(grad))
	for i := range narrowed {
		narrowed[i] = float32(grad[i] + penalty*weights[i])
	}
	step := make([]float32, len(weights))
	kernel.Descend(kernel.State{W: step, Velocity: velocity, Square: square}, narrowed, kernel.Rule(r))
	for i := range weights {
		weights[i] += float64(step[i]) - shrink*weights[i]
	}
}

func checkState(size int, velocity, square []float32) error {
	if len(velocity) != size || square != nil && len(square) != size {
		return errors.Errorf("the solver's state does not have the parameter's %d elements", size)
	}
	return nil
}
