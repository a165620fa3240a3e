package unitstest

import (
	"slices"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/units"
)

// slopeTolerance allows for the rounding of float32, and for the curvature within a step.
const slopeTolerance = 3e-3

// slopes is the gradient of f in x, by central differences. It changes x in place, and restores it.
func slopes(x []float32, f func() float64) []float64 {
	const step = 1.0 / 128
	gradient := make([]float64, len(x))
	for i, kept := range x {
		x[i] = kept + step
		above := f()
		x[i] = kept - step
		gradient[i] = (above - f()) / (2 * step)
		x[i] = kept
	}
	return gradient
}

func checkMean(p probe) error {
	want := slopes(p.input, func() float64 { return p.LogPartition(p.input) })
	return agree("the gradient of LogPartition", p.mean(), want, slopeTolerance)
}

func (p probe) differentiable() bool {
	_, ok := p.Side[0].(units.Differentiable)
	return ok || p.BackwardNeedsInput()
}

func checkBackward(p probe) error {
	if !p.differentiable() {
		return nil
	}
	meanGrad, got := make([]float32, len(p.input)), make([]float32, len(p.input))
	units.NewNoise(3, 0, 0).Normal(meanGrad)
	p.Backward(got, meanGrad, p.mean(), p.input)
	want := slopes(p.input, func() float64 { return dense.Dot(meanGrad, p.mean()) })
	return agree("the gradient through Mean", got, want, slopeTolerance)
}

func checkBaseSlope(p probe) error {
	sloped, ok := p.Side[0].(units.Sloped)
	if !ok {
		return nil
	}
	// A rectified unit has a kink at 0.
	for i, s := range p.state {
		if s > -0.05 && s < 0.05 {
			p.state[i] = 0.05
		}
	}
	got := make([]float32, len(p.state))
	sloped.BaseSlope(got, p.state)
	want := slopes(p.state, func() float64 { return p.LogBase(p.state) })
	return agree("the gradient of LogBase", got, want, slopeTolerance)
}

func checkGradient(p probe) error {
	learnable, ok := p.Side[0].(units.Learnable)
	if !ok {
		return nil
	}
	add := func(sums [][]float32) { learnable.AddGradient(sums, p.state) }
	return p.checkParameterSlopes("LogBase", add, func() float64 { return p.LogBase(p.state) })
}

func checkMeanGradient(p probe) error {
	averaging, ok := p.Side[0].(units.Averaging)
	if !ok {
		return nil
	}
	add := func(sums [][]float32) { averaging.AddMeanGradient(sums, p.input) }
	return p.checkParameterSlopes("LogPartition", add, func() float64 { return p.LogPartition(p.input) })
}

// checkParameterSlopes wants add to add the gradient of f in the learned parameters to sums that start at 1.
func (p probe) checkParameterSlopes(name string, add func(sums [][]float32), f func() float64) error {
	var sums [][]float32
	for _, parameter := range p.Parameters() {
		sums = append(sums, slices.Repeat([]float32{1}, parameter.Value.Size()))
	}
	add(sums)
	for i, parameter := range p.Parameters() {
		for j := range sums[i] {
			sums[i][j]--
		}
		want := slopes(parameter.Value.Float32s(), f)
		if err := agree("the gradient of "+name, sums[i], want, slopeTolerance); err != nil {
			return errors.Wrap(err, parameter.Name)
		}
	}
	return nil
}
