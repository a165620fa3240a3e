package units

import (
	"math"
	"sync"

	"github.com/pkg/errors"
	"gonum.org/v1/gonum/mathext"

	"github.com/deepbelief/deepbelief/internal/kernel"
)

// Binomial is a group of units that each take the ordered values 0 to Trials, such as the stars of a
// rating. Each is that many Bernoulli units with one set of weights, added up.
type Binomial struct{ Size, Trials int }

// MaxTrials is the most trials of a Binomial unit.
const MaxTrials = 1000

// Spec implements Group.
func (b Binomial) Spec() Spec {
	return Spec{Kind: "binomial", Size: b.Size, Parameter: float64(b.Trials)}
}

// Mean is Trials·σ(input).
func (b Binomial) Mean(mean, input []float32) {
	kernel.Sigmoid(mean, input)
	kernel.Scale(mean, mean, float32(b.Trials))
}

// Sample counts the successes of each unit's trials.
func (b Binomial) Sample(state, mean []float32, noise Noise) {
	kernel.Scale(state, mean, 1/float32(b.Trials))
	noise.key.Binomial(state, state, b.Trials, noise.position)
}

// LogPartition is Trials·Σ log(1 + exp(input)).
func (b Binomial) LogPartition(input []float32) float64 {
	return float64(b.Trials) * kernel.SoftplusSum(input)
}

// LogBase is Σ log (Trials choose state).
func (b Binomial) LogBase(state []float32) (total float64) {
	trials := float64(b.Trials)
	for _, s := range state {
		total += logFactorial(trials) - logFactorial(float64(s)) - logFactorial(trials-float64(s))
	}
	return total
}

var wholeLogFactorials = sync.OnceValue(func() []float64 {
	table := make([]float64, MaxTrials+1)
	for n := range table {
		table[n], _ = math.Lgamma(float64(n + 1))
	}
	return table
})

func logFactorial(x float64) float64 {
	if x >= 0 && x <= MaxTrials && x == math.Trunc(x) {
		return wholeLogFactorials()[int(x)]
	}
	y, _ := math.Lgamma(x + 1)
	return y
}

// BaseSlope is ψ(Trials − state + 1) − ψ(state + 1).
func (b Binomial) BaseSlope(slope, state []float32) {
	for i, s := range state {
		slope[i] = float32(mathext.Digamma(float64(b.Trials)-float64(s)+1) - mathext.Digamma(float64(s)+1))
	}
}

// Backward multiplies by mean·(1 − mean/Trials).
func (b Binomial) Backward(inputGrad, meanGrad, mean []float32) {
	for i, m := range mean {
		inputGrad[i] = meanGrad[i] * m * (1 - m/float32(b.Trials))
	}
}

func (b Binomial) validate() error {
	if b.Trials < 1 || b.Trials > MaxTrials {
		return errors.Errorf("a binomial group has %d trials; it must have 1 to %d", b.Trials, MaxTrials)
	}
	return nil
}

// Bias is the logit of mean/Trials.
func (b Binomial) Bias(bias, mean []float32) {
	kernel.Scale(bias, mean, 1/float32(b.Trials))
	Bernoulli(b.Size).Bias(bias, bias)
}

// Check wants values from 0 to Trials.
func (b Binomial) Check(state []float32) (int, error) {
	for i, s := range state {
		if !(s >= 0 && s <= float32(b.Trials)) {
			return i, errors.Errorf("%g is outside a binomial unit's range of 0 to %d", s, b.Trials)
		}
	}
	return 0, nil
}
