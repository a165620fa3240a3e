package units

import (
	"math"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/internal/kernel"
)

// Multinomial is that many units that count repeated draws from one softmax, such as the words of a
// document. Its Mean and LogPartition are those of one draw; a state of D draws has D times as much.
type Multinomial int

// Spec implements Group.
func (m Multinomial) Spec() Spec { return Spec{Kind: "multinomial", Size: int(m)} }

// Mean is softmax(input).
func (m Multinomial) Mean(mean, input []float32) { Categorical(m).Mean(mean, input) }

// LogPartition is log Σ exp(input).
func (m Multinomial) LogPartition(input []float32) float64 { return Categorical(m).LogPartition(input) }

// LogBase is 0, as for draws in a given order.
func (Multinomial) LogBase([]float32) float64 { return 0 }

// Bias is the log of each unit's share, relative to equal shares.
func (m Multinomial) Bias(bias, mean []float32) {
	total := max(kernel.WideSum(mean), rarest)
	for i, x := range mean {
		bias[i] = float32(math.Log(max(float64(x)/total*float64(m), rarest)))
	}
}

// Sample makes as many draws as the mean sums to.
func (m Multinomial) Sample(state, mean []float32, noise Noise) {
	draws := math.Round(kernel.WideSum(mean))
	if !(draws <= math.MaxInt32) {
		draws = 0 // the mean of a model that has diverged
	}
	noise.key.Multinomial(state, mean, int(draws), noise.position)
}

// Backward is that of one draw.
func (m Multinomial) Backward(inputGrad, meanGrad, mean []float32) {
	Categorical(m).Backward(inputGrad, meanGrad, mean)
}

// Check wants counts.
func (Multinomial) Check(state []float32) (int, error) {
	for i, s := range state {
		if !(s >= 0 && s <= math.MaxInt32) {
			return i, errors.Errorf("%g is not a count", s)
		}
	}
	return 0, nil
}
