package units

import (
	"math"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/internal/kernel"
)

// Spin is that many units that take −1 and 1, as in an Ising model. Data between those are read as means.
type Spin int

// Spec implements Group.
func (s Spin) Spec() Spec { return Spec{Kind: "spin", Size: int(s)} }

// Mean is tanh(input), which is 2σ(2·input) − 1.
func (Spin) Mean(mean, input []float32) {
	kernel.Scale(mean, input, 2)
	kernel.Sigmoid(mean, mean)
	kernel.Linear(mean, mean, 2, -1)
}

// Sample sets each unit to 1 with probability (1 + mean)/2.
func (Spin) Sample(state, mean []float32, noise Noise) {
	kernel.Linear(state, mean, 0.5, 0.5)
	noise.Bernoulli(state, state)
	kernel.Linear(state, state, 2, -1)
}

// LogPartition is Σ log 2cosh(input), which is Σ softplus(2·input) − input.
func (Spin) LogPartition(input []float32) float64 {
	doubled := kernel.Borrow(len(input))
	defer doubled.Return()
	kernel.Scale(doubled.Data, input, 2)
	return kernel.SoftplusSum(doubled.Data) - kernel.WideSum(input)
}

// LogBase is 0.
func (Spin) LogBase([]float32) float64 { return 0 }

// Bias is atanh(mean).
func (Spin) Bias(bias, mean []float32) {
	const surest = 1 - 2*rarest
	for i, m := range mean {
		bias[i] = float32(math.Atanh(min(max(float64(m), -surest), surest)))
	}
}

// Check wants values from −1 to 1.
func (Spin) Check(state []float32) (int, error) {
	for i, s := range state {
		if !(s >= -1 && s <= 1) {
			return i, errors.Errorf("%g is outside a spin's range of -1 to 1", s)
		}
	}
	return 0, nil
}

// Backward multiplies by 1 − mean².
func (Spin) Backward(inputGrad, meanGrad, mean []float32) {
	slope := kernel.Borrow(len(mean))
	defer slope.Return()
	kernel.Product(slope.Data, mean, mean)
	kernel.Linear(slope.Data, slope.Data, -1, 1)
	kernel.Product(inputGrad, meanGrad, slope.Data)
}

// Variable implements Discrete.
func (Spin) Variable() (int, []State) { return 1, []State{{Value: -1}, {Value: 1}} }
