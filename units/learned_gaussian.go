package units

import (
	"cmp"
	"math"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
)

// LearnedGaussian is a group of [Gaussian] units that each learn a variance of their own,
//
//	σ² = MinSigma² + exp(θ/3)/4,
//
// where θ starts at 0. The third makes gradient descent move log σ² at a ninth of the weights' rate. The quarter
// starts σ well under the spread of standardised data, or the hidden units would find nothing left to explain.
// Training must sample these units in its negative phase: their means alone would understate the model's spread.
type LearnedGaussian struct {
	// MinSigma keeps a column that is constant, or has few values, from shrinking σ without end.
	// Zero means 0.1, which suits standardised data.
	MinSigma float64

	size        int
	theta       *tensor.Dense
	temperature float32
}

const variancePace, firstVariance = 1.0 / 3, 1.0 / 4

// NewLearnedGaussian returns that many units.
func NewLearnedGaussian(size int) LearnedGaussian {
	return LearnedGaussian{size: size, theta: newParameter(size), temperature: 1}
}

func (g LearnedGaussian) minSigma() float64 { return cmp.Or(g.MinSigma, 0.1) }

func (g LearnedGaussian) validate() error { return checkScale(g.Spec()) }

// Spec implements Group.
func (g LearnedGaussian) Spec() Spec {
	return Spec{Kind: "learned-gaussian", Size: g.size, Parameter: g.minSigma()}
}

// Variances returns each unit's σ².
func (g LearnedGaussian) Variances() []float32 {
	variances := make([]float32, g.size)
	g.Variance(variances, nil)
	return variances
}

// SetVariance gives every unit this σ², which must be above MinSigma².
func (g LearnedGaussian) SetVariance(variance float64) {
	theta := math.Log((variance-g.minSigma()*g.minSigma())/firstVariance) / variancePace
	for i := range g.size {
		g.theta.Float32s()[i] = float32(theta)
	}
}

// Variance is σ², whatever the input.
func (g LearnedGaussian) Variance(variance, _ []float32) {
	kernel.Scale(variance, g.theta.Float32s(), variancePace)
	kernel.Exp(variance, variance)
	kernel.Linear(variance, variance, firstVariance*g.temperature, g.floor())
}

func (g LearnedGaussian) floor() float32 { return g.temperature * float32(g.minSigma()*g.minSigma()) }

// borrowVariances returns σ² and a spare slice of the same length, in a buffer that the caller returns.
func (g LearnedGaussian) borrowVariances() (buffer *kernel.Buffer, variance, spare []float32) {
	buffer = kernel.Borrow(2 * g.size)
	variance, spare = buffer.Data[:g.size], buffer.Data[g.size:]
	g.Variance(variance, nil)
	return buffer, variance, spare
}

// Mean is σ²·input.
func (g LearnedGaussian) Mean(mean, input []float32) {
	buffer, variance, _ := g.borrowVariances()
	defer buffer.Return()
	kernel.Product(mean, input, variance)
}

// Sample adds normal noise to the mean.
func (g LearnedGaussian) Sample(state, mean []float32, noise Noise) {
	buffer, sigma, deviation := g.borrowVariances()
	defer buffer.Return()
	kernel.SquareRoot(sigma, sigma)
	noise.Normal(deviation)
	kernel.Product(deviation, deviation, sigma)
	copy(state, mean)
	kernel.AddScaled(state, deviation, 1)
}

// LogPartition is Σ σ²·input²/2 + log √(2πσ²).
func (g LearnedGaussian) LogPartition(input []float32) float64 {
	buffer, variance, mean := g.borrowVariances()
	defer buffer.Return()
	kernel.Product(mean, input, variance)
	kernel.Log(variance, variance)
	return (kernel.WideDot(mean, input) + kernel.WideSum(variance) + float64(g.size)*math.Log(2*math.Pi)) / 2
}

// LogBase is −Σ state²/2σ².
func (g LearnedGaussian) LogBase(state []float32) float64 {
	buffer, variance, scaled := g.borrowVariances()
	defer buffer.Return()
	kernel.Quotient(scaled, state, variance)
	return -kernel.WideDot(scaled, state) / 2
}

// BaseSlope is −state/σ².
func (g LearnedGaussian) BaseSlope(slope, state []float32) {
	g.Bias(slope, state)
	kernel.Scale(slope, slope, -1)
}

// Bias is mean/σ².
func (g LearnedGaussian) Bias(bias, mean []float32) {
	buffer, variance, _ := g.borrowVariances()
	defer buffer.Return()
	kernel.Quotient(bias, mean, variance)
}

// Check wants finite values.
func (LearnedGaussian) Check(state []float32) (int, error) { return Gaussian{}.Check(state) }

// Heated multiplies the variances by the temperature.
func (g LearnedGaussian) Heated(temperature float64) Group {
	g.temperature *= float32(temperature)
	return g
}

// Parameters is θ, named "spread".
func (g LearnedGaussian) Parameters() []Parameter {
	return []Parameter{{Name: "spread", Value: g.theta}}
}

// Clone implements Learnable.
func (g LearnedGaussian) Clone() Group {
	g.theta = dense.Clone(g.theta)
	return g
}

// AddGradient adds state²/2σ⁴ · ∂σ²/∂θ.
func (g LearnedGaussian) AddGradient(sums [][]float32, state []float32) {
	buffer, variance, square := g.borrowVariances()
	defer buffer.Return()
	kernel.Quotient(square, state, variance)
	kernel.Product(square, square, square)
	g.addChained(sums[0], square, variance)
}

// AddMeanGradient adds (input² + 1/σ²)/2 · ∂σ²/∂θ.
func (g LearnedGaussian) AddMeanGradient(sums [][]float32, input []float32) {
	buffer, variance, square := g.borrowVariances()
	defer buffer.Return()
	kernel.Product(square, input, input)
	kernel.Product(square, square, variance)
	kernel.Linear(square, square, 1, 1)
	kernel.Quotient(square, square, variance)
	g.addChained(sums[0], square, variance)
}

// addChained adds square/2 · ∂σ²/∂θ to sum. It overwrites variance.
func (g LearnedGaussian) addChained(sum, square, variance []float32) {
	kernel.Linear(variance, variance, 1, -g.floor())
	kernel.Product(variance, variance, square)
	kernel.AddScaled(sum, variance, variancePace/2)
}
