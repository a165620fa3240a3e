package unitstest_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/deepbelief/deepbelief/internal/oracle"
	"github.com/deepbelief/deepbelief/units"
	"github.com/deepbelief/deepbelief/units/unitstest"
)

// Each of these types breaks one promise of the group that it embeds.
type (
	wrongMean      struct{ units.Bernoulli }
	sharedNoise    struct{ units.Bernoulli }
	greedyNoise    struct{ units.Gaussian }
	clearsFirst    struct{ units.Gaussian }
	uniformNoise   struct{ units.Gaussian }
	unnormalised   struct{ units.Gaussian }
	unheated       struct{ units.Gaussian }
	wrongSlope     struct{ units.Gaussian }
	noCoefficient  struct{ units.Binomial }
	missingState   struct{ units.Spin }
	wrongBackward  struct{ units.Spin }
	wrongBias      struct{ units.Spin }
	acceptsAll     struct{ units.Spin }
	inheritsSpec   struct{ units.Bernoulli }
	inheritsClone  struct{ units.DReLU }
	sharesClone    struct{ units.DReLU }
	overwritesSums struct{ units.DReLU }
	plugsInMean    struct{ units.DReLU }
)

func (wrongMean) Mean(mean, input []float32) { units.Spin(0).Mean(mean, input) }

func (sharedNoise) Sample(state, mean []float32, noise units.Noise) {
	for i := range state {
		noise.Bernoulli(state[i:i+1], mean[i:i+1])
	}
}

func (greedyNoise) Sample(state, mean []float32, noise units.Noise) {
	copy(state, mean)
	noise.AddNormal(state, math.Sqrt(0.5))
	noise.Skip(len(state)).AddNormal(state, math.Sqrt(0.5))
}

func (g clearsFirst) Mean(mean, input []float32) {
	clear(mean)
	g.Gaussian.Mean(mean, input)
}

// Sample has the right mean and variance.
func (uniformNoise) Sample(state, mean []float32, noise units.Noise) {
	u := make([]float32, len(state))
	noise.Uniform(u)
	for i := range state {
		state[i] = mean[i] + (u[i]-0.5)*float32(math.Sqrt(12))
	}
}

func (g unnormalised) LogPartition(input []float32) float64 {
	return g.Gaussian.LogPartition(input) + 0.1
}
func (g unheated) Heated(float64) units.Group         { return g }
func (g wrongSlope) BaseSlope(slope, state []float32) { g.Bias(slope, state) }
func (noCoefficient) LogBase([]float32) float64       { return 0 }
func (missingState) Variable() (int, []units.State)   { return units.Bernoulli(0).Variable() }
func (wrongBackward) Backward(dst, grad, mean []float32) {
	units.Bernoulli(0).Backward(dst, grad, mean)
}
func (wrongBias) Bias(bias, mean []float32)     { units.Bernoulli(0).Bias(bias, mean) }
func (acceptsAll) Check([]float32) (int, error) { return 0, nil }
func (u sharesClone) Clone() units.Group        { return u }
func (u overwritesSums) Clone() units.Group     { return overwritesSums{u.DReLU.Clone().(units.DReLU)} }
func (u plugsInMean) Clone() units.Group        { return plugsInMean{u.DReLU.Clone().(units.DReLU)} }

func (u overwritesSums) AddGradient(sums [][]float32, state []float32) {
	clear(sums[1])
	u.DReLU.AddGradient(sums, state)
}

func (u plugsInMean) AddMeanGradient(sums [][]float32, input []float32) {
	mean := slices.Clone(input)
	u.Mean(mean, mean)
	u.AddGradient(sums, mean)
}

func TestBrokenGroupsFail(t *testing.T) {
	gaussian := units.Gaussian{Size: 2}
	for _, c := range []struct {
		group units.Group
		fault string
	}{
		{wrongMean{2}, "Mean: got"},
		{sharedNoise{2}, "a covariance is"},
		{greedyNoise{gaussian}, "Noise.Again"},
		{clearsFirst{gaussian}, "Mean in place"},
		{uniformNoise{gaussian}, "density"},
		{unnormalised{gaussian}, "density"},
		{unheated{gaussian}, "Heated"},
		{wrongSlope{gaussian}, "BaseSlope"},
		{noCoefficient{units.Binomial{Size: 2, Trials: 3}}, "was drawn"},
		{missingState{2}, "Variable"},
		{wrongBackward{2}, "Backward"},
		{wrongBias{2}, "Bias"},
		{acceptsAll{2}, "Check: for NaN"},
		{inheritsSpec{2}, "Spec method"},
		{inheritsClone{units.NewDReLU(2)}, "Clone method"},
		{sharesClone{units.NewDReLU(2)}, "shares the memory"},
		{overwritesSums{units.NewDReLU(2)}, "AddGradient: 0.skew"},
		{plugsInMean{units.NewDReLU(2)}, "AddMeanGradient"},
		{units.Bernoulli(100), "at most 8"},
	} {
		t.Run(fmt.Sprintf("%T", c.group), func(t *testing.T) { oracle.Fails(t, unitstest.Check(c.group), c.fault) })
	}
}
