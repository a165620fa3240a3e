package units

import (
	"cmp"
	"math"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/internal/kernel"
)

// ReLU is a group of rectified linear units: [Gaussian] ones that cannot go below 0. Given input x,
// a unit is a normal of mean σ²x and variance σ², truncated at 0, so that its mean is close to σ²·max(x, 0).
// It has nothing to learn of its own: its bias is its threshold, and its weights set its scale.
type ReLU struct {
	Size int
	// Sigma is σ. Zero means 1.
	Sigma float64
}

func (u ReLU) sigma() float64 { return cmp.Or(u.Sigma, 1) }

func (u ReLU) validate() error { return checkScale(u.Spec()) }

func (u ReLU) unbounded() Gaussian { return Gaussian(u) }

// Spec implements Group.
func (u ReLU) Spec() Spec { return Spec{Kind: "relu", Size: u.Size, Parameter: u.sigma()} }

// tail describes state/σ, as [kernel.Tail] does, in a buffer that the caller returns.
func (u ReLU) tail(input []float32) (buffer *kernel.Buffer, logMass, mean, variance []float32) {
	n := len(input)
	buffer = kernel.Borrow(3 * n)
	logMass, mean, variance = buffer.Data[:n], buffer.Data[n:2*n], buffer.Data[2*n:]
	cut := logMass
	kernel.Scale(cut, input, float32(-u.sigma()))
	kernel.Tail(logMass, mean, variance, cut)
	return buffer, logMass, mean, variance
}

// Mean is σ·(z + φ(z)/Φ(z)), where z = σ·input.
func (u ReLU) Mean(mean, input []float32) {
	buffer, _, standard, _ := u.tail(input)
	defer buffer.Return()
	kernel.Scale(mean, standard, float32(u.sigma()))
}

// Variance implements Varying.
func (u ReLU) Variance(variance, input []float32) {
	buffer, _, _, standard := u.tail(input)
	defer buffer.Return()
	kernel.Scale(variance, standard, float32(u.sigma()*u.sigma()))
}

// Draw samples the truncated normal.
func (u ReLU) Draw(state, input []float32, noise Noise) {
	kernel.Scale(state, input, float32(-u.sigma()))
	noise.key.DrawTail(state, state, noise.position)
	kernel.Scale(state, state, float32(u.sigma()))
}

// LogPartition is Σ log(σ·Φ(z)/φ(z)), where z = σ·input.
func (u ReLU) LogPartition(input []float32) float64 {
	buffer, logMass, _, _ := u.tail(input)
	defer buffer.Return()
	return kernel.WideSum(logMass) + float64(u.Size)*math.Log(u.sigma())
}

// LogBase is −Σ state²/2σ².
func (u ReLU) LogBase(state []float32) float64 { return u.unbounded().LogBase(state) }

// BaseSlope is −state/σ².
func (u ReLU) BaseSlope(slope, state []float32) { u.unbounded().BaseSlope(slope, state) }

// Bias inverts Mean, down to means of σ/50.
func (u ReLU) Bias(bias, mean []float32) {
	for i, m := range mean {
		bias[i] = max(m, float32(u.sigma()/50))
	}
	invertMean(u, bias)
}

// invertMean replaces means by the inputs that give them. It bisects on asinh(input), which covers any scale.
func invertMean(group Group, values []float32) {
	const reach, halvings = 32.0, 28
	points := make([]float64, len(values))
	input, mean := make([]float32, len(values)), make([]float32, len(values))
	for halving := range halvings {
		group.Mean(mean, input)
		step := math.Ldexp(reach, -halving-1)
		for i, target := range values {
			points[i] += math.Copysign(step, float64(target-mean[i]))
			input[i] = float32(math.Sinh(points[i]))
		}
	}
	copy(values, input)
}

// Check wants finite values of 0 or more.
func (ReLU) Check(state []float32) (int, error) {
	for i, s := range state {
		if !(s >= 0 && s <= math.MaxFloat32) {
			return i, errors.Errorf("%g is outside a rectified unit's range of 0 and up", s)
		}
	}
	return 0, nil
}

// Heated multiplies σ² by the temperature.
func (u ReLU) Heated(temperature float64) Group {
	return ReLU{Size: u.Size, Sigma: u.sigma() * math.Sqrt(temperature)}
}
