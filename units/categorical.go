package units

import (
	"math"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
)

// Categorical is that many softmax units, of which exactly one is on. A Side works
// on adjacent Categorical groups together, which is several times as fast as one by one.
type Categorical int

// Spec implements Group.
func (c Categorical) Spec() Spec { return Spec{Kind: "categorical", Size: int(c)} }

// Mean is softmax(input).
func (Categorical) Mean(mean, input []float32) {
	relativeWeights(mean, input)
	kernel.Scale(mean, mean, float32(1/kernel.WideSum(mean)))
}

// relativeWeights writes exp(input − largest), which cannot overflow.
func relativeWeights(weights, input []float32) (largest float32) {
	largest = kernel.Largest(input)
	kernel.Linear(weights, input, 1, -largest)
	kernel.Exp(weights, weights)
	return largest
}

// Sample turns one unit on, each with probability mean.
func (Categorical) Sample(state, mean []float32, noise Noise) {
	const longestScan = 256
	if len(mean) > longestScan {
		noise.key.Multinomial(state, mean, 1, noise.position)
		return
	}
	rest := float64(noise.one(state)) * kernel.WideSum(mean)
	chosen := 0
	for ; chosen < len(mean)-1; chosen++ {
		rest -= float64(mean[chosen])
		if rest < 0 {
			break
		}
	}
	clear(state)
	state[chosen] = 1
}

// LogPartition is log Σ exp(input).
func (Categorical) LogPartition(input []float32) float64 {
	weights := kernel.Borrow(len(input))
	defer weights.Return()
	largest := relativeWeights(weights.Data, input)
	return float64(largest) + math.Log(kernel.WideSum(weights.Data))
}

// LogBase is 0.
func (Categorical) LogBase([]float32) float64 { return 0 }

// Bias is the log of the mean, relative to equal shares.
func (c Categorical) Bias(bias, mean []float32) {
	for i, m := range mean {
		bias[i] = float32(math.Log(max(float64(m)*float64(c), rarest)))
	}
}

// Check wants probabilities that sum to 1.
func (Categorical) Check(state []float32) (int, error) {
	for i, s := range state {
		if !(s >= 0 && s <= 1) {
			return i, errors.Errorf("%g is outside a categorical unit's range of 0 to 1", s)
		}
	}
	total := kernel.WideSum(state)
	if math.Abs(total-1) > 1e-3 {
		return 0, errors.Errorf("a categorical group of %d units sums to %g; it must sum to 1", len(state), total)
	}
	return 0, nil
}

// Backward multiplies by diag(mean) − mean·meanᵀ.
func (Categorical) Backward(inputGrad, meanGrad, mean []float32) {
	expected := float32(dense.Dot(meanGrad, mean))
	for i, m := range mean {
		inputGrad[i] = m * (meanGrad[i] - expected)
	}
}

// Variable implements Discrete.
func (c Categorical) Variable() (int, []State) {
	states := make([]State, c)
	for i := range states {
		states[i] = State{Unit: i, Value: 1}
	}
	return int(c), states
}
