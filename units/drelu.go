package units

import (
	"math"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
)

// DReLU is a group of double rectified linear units (Tubiana, Cocco and Monasson, 2019). Each is
// one truncated normal above 0 and another below, and learns its shape:
//
//	LogBase(s) = −s²/2σ₊² − gap·|s| for s ≥ 0, and likewise with σ₋ for s < 0,
//
// where σ₊ = 2·sigmoid(skew) and σ₋ = 2 − σ₊. A positive gap makes a unit sparse, a negative one
// gives it two modes, and skew tilts it toward a [ReLU]. Both start at 0, which is a [Gaussian] unit.
//
// The paper has four parameters. Its other two would only repeat the unit's bias and the scale of
// its weights, so σ₊ + σ₋ is fixed, and the scale cannot drift.
type DReLU struct {
	size        int
	gap, skew   *tensor.Dense
	temperature float32
}

// NewDReLU returns that many units.
func NewDReLU(size int) DReLU {
	return DReLU{size: size, gap: newParameter(size), skew: newParameter(size), temperature: 1}
}

// Spec implements Group.
func (u DReLU) Spec() Spec { return Spec{Kind: "drelu", Size: u.size} }

// pair has a value for each unit's upper half, and then one for each unit's lower half.
type pair []float32

func (p pair) upper() []float32 { return p[:len(p)/2] }
func (p pair) lower() []float32 { return p[len(p)/2:] }

// halves is the units given their input. In each half, |s|/σ is distributed as the t of [kernel.Tail].
type halves struct {
	*kernel.Buffer
	sigma, cut, logMass, mean, variance pair
	// logOdds and share are for the upper half.
	logOdds, share []float32
}

// sigmas writes σ₊ and σ₋.
func (u DReLU) sigmas(sigma pair) {
	copy(sigma.upper(), u.skew.Float32s())
	kernel.Scale(sigma.lower(), sigma.upper(), -1)
	kernel.Sigmoid(sigma, sigma)
	kernel.Scale(sigma, sigma, u.sumOfSigmas())
}

func (u DReLU) sumOfSigmas() float32 { return 2 * float32(math.Sqrt(float64(u.temperature))) }

// given fills in h, whose buffer the caller returns.
func (u DReLU) given(h *halves, input []float32) {
	n := u.size
	h.Buffer = kernel.Borrow(12 * n)
	h.sigma, h.cut, h.logMass = h.Data[:2*n], h.Data[2*n:4*n], h.Data[4*n:6*n]
	h.mean, h.variance = h.Data[6*n:8*n], h.Data[8*n:10*n]
	h.logOdds, h.share = h.Data[10*n:11*n], h.Data[11*n:]

	// cut± = σ±·(gap ∓ input)
	u.sigmas(h.sigma)
	kernel.Scale(h.cut.upper(), u.gap.Float32s(), 1/u.temperature)
	copy(h.cut.lower(), h.cut.upper())
	kernel.AddScaled(h.cut.upper(), input, -1)
	kernel.AddScaled(h.cut.lower(), input, 1)
	kernel.Product(h.cut, h.cut, h.sigma)
	kernel.Tail(h.logMass, h.mean, h.variance, h.cut)

	// A half weighs σ·mass, and log(σ₊/σ₋) is the skew.
	copy(h.logOdds, h.logMass.upper())
	kernel.AddScaled(h.logOdds, h.logMass.lower(), -1)
	kernel.AddScaled(h.logOdds, u.skew.Float32s(), 1)
	kernel.Sigmoid(h.share, h.logOdds)
}

// average weighs each unit's two values by their halves' shares.
func (h *halves) average(dst []float32, values pair) {
	kernel.Mix(dst, h.share, values.upper(), values.lower())
}

// Mean implements Group.
func (u DReLU) Mean(mean, input []float32) {
	var h halves
	u.given(&h, input)
	defer h.Return()
	kernel.Product(h.mean, h.mean, h.sigma)
	kernel.Scale(h.mean.lower(), h.mean.lower(), -1)
	h.average(mean, h.mean)
}

// Variance is that within the halves, plus that between them.
func (u DReLU) Variance(variance, input []float32) {
	var h halves
	u.given(&h, input)
	defer h.Return()
	kernel.Product(h.variance, h.variance, h.sigma)
	kernel.Product(h.variance, h.variance, h.sigma)
	h.average(variance, h.variance)

	kernel.Product(h.mean, h.mean, h.sigma)
	between := h.mean.upper()
	kernel.AddScaled(between, h.mean.lower(), 1)
	kernel.Product(between, between, between)
	kernel.LogisticBackward(between, between, h.share)
	kernel.AddScaled(variance, between, 1)
}

// Draw picks a half, and samples its truncated normal.
func (u DReLU) Draw(state, input []float32, noise Noise) {
	var h halves
	u.given(&h, input)
	defer h.Return()
	noise.Bernoulli(h.share, h.share)
	h.average(state, h.cut)
	noise = noise.Again()
	noise.key.DrawTail(state, state, noise.position)

	signedSigma := h.sigma.lower()
	kernel.Scale(signedSigma, signedSigma, -1)
	h.average(signedSigma, h.sigma)
	kernel.Product(state, state, signedSigma)
}

// LogPartition is Σ log(σ₊·mass₊ + σ₋·mass₋).
func (u DReLU) LogPartition(input []float32) float64 {
	var h halves
	u.given(&h, input)
	defer h.Return()
	logSigma := h.sigma.lower()
	kernel.Log(logSigma, logSigma)
	return kernel.WideSum(logSigma) + kernel.WideSum(h.logMass.lower()) + kernel.SoftplusSum(h.logOdds)
}

// eachState calls do with each unit's state, the σ of its half, and its gap.
func (u DReLU) eachState(state []float32, do func(i int, s, sigma, gap float32)) {
	buffer := kernel.Borrow(2 * u.size)
	defer buffer.Return()
	u.sigmas(buffer.Data)
	for i, gap := range u.gap.Float32s() {
		sigma := buffer.Data[i]
		if state[i] < 0 {
			sigma = buffer.Data[u.size+i]
		}
		do(i, state[i], sigma, gap/u.temperature)
	}
}

// LogBase is −Σ s²/2σ±² + gap·|s|.
func (u DReLU) LogBase(state []float32) (total float64) {
	u.eachState(state, func(_ int, s, sigma, gap float32) {
		t := float64(s) / float64(sigma)
		total -= t*t/2 + float64(gap)*math.Abs(float64(s))
	})
	return total
}

// BaseSlope is −s/σ±² ∓ gap.
func (u DReLU) BaseSlope(slope, state []float32) {
	u.eachState(state, func(i int, s, sigma, gap float32) {
		if s < 0 {
			gap = -gap
		}
		slope[i] = -s/(sigma*sigma) - gap
	})
}

// Bias inverts Mean.
func (u DReLU) Bias(bias, mean []float32) {
	copy(bias, mean)
	invertMean(u, bias)
}

// Check wants finite values.
func (DReLU) Check(state []float32) (int, error) { return Gaussian{}.Check(state) }

// Heated implements Heatable.
func (u DReLU) Heated(temperature float64) Group {
	u.temperature *= float32(temperature)
	return u
}

// Parameters is the vectors "gap" and "skew".
func (u DReLU) Parameters() []Parameter {
	return []Parameter{{Name: "gap", Value: u.gap}, {Name: "skew", Value: u.skew}}
}

// Clone implements Learnable.
func (u DReLU) Clone() Group {
	u.gap, u.skew = dense.Clone(u.gap), dense.Clone(u.skew)
	return u
}

// AddGradient adds −|s| for the gap, and ±(s/σ±)²·σ∓/2 for the skew.
func (u DReLU) AddGradient(sums [][]float32, state []float32) {
	gapSum, skewSum, both := sums[0], sums[1], u.sumOfSigmas()
	u.eachState(state, func(i int, s, sigma, _ float32) {
		magnitude := max(s, -s)
		gapSum[i] -= magnitude / u.temperature
		skewSum[i] += s * magnitude / (sigma * sigma) * (1 - sigma/both)
	})
}

// AddMeanGradient implements Averaging.
func (u DReLU) AddMeanGradient(sums [][]float32, input []float32) {
	gapSum, skewSum := sums[0], sums[1]
	var h halves
	u.given(&h, input)
	defer h.Return()

	square := h.logMass // of |s|/σ
	kernel.Product(square, h.mean, h.mean)
	kernel.AddScaled(square, h.variance, 1)
	kernel.Product(square.upper(), square.upper(), h.sigma.lower())
	kernel.Product(square.lower(), square.lower(), h.sigma.upper())
	kernel.Scale(square.lower(), square.lower(), -1)
	h.average(square.upper(), square)
	kernel.AddScaled(skewSum, square.upper(), 1/u.sumOfSigmas())

	magnitude := h.mean
	kernel.Product(magnitude, h.mean, h.sigma)
	h.average(magnitude.upper(), magnitude)
	kernel.AddScaled(gapSum, magnitude.upper(), -1/u.temperature)
}
