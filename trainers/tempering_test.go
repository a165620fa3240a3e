package trainers_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/oracle"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/trainers"
	"github.com/deepbelief/deepbelief/units"
)

func TestTemperingVisitsBothModes(t *testing.T) {
	// The units are all off or all on, with odds of 1 to e, and a Gibbs step almost never crosses.
	rbm := newRBM(8, 2)
	rbm.Weights, rbm.VisibleBias, rbm.HiddenBias = dense.Filled(6, 8, 2), dense.Filled(-6, 8), dense.Filled(-23.5, 2)
	p, _ := exactly(rbm).Marginal(1)
	rows := oracle.Matrix(make([]float32, 8), oracle.Rows(dense.Filled(1, 1, 8))[0])
	shareOn := func(method trainers.Method) float64 {
		c := trainers.DefaultCD()
		c.Method, c.Epochs, c.Chains = method, 600, 100
		return meanGradient(t, rbm, rows, c)[16] + 0.5 // a visible bias's gradient is the model's mean less the data's
	}
	oracle.Close(t, "the heavier mode's probability", p[255], 0.72, 0.02)
	oracle.Close(t, "its share under plain Gibbs, whose chains stay at the data", shareOn(trainers.Persistent), 0.5, 0.01)
	oracle.Close(t, "its share under tempering", shareOn(trainers.Tempering), p[255], 0.04)
	if m := rbm.Training[1].Metrics; !(m["least_swap_rate"] > 0.05 && m["swap_rate"] < 1) {
		t.Errorf("the metrics are %v", m)
	}
}

func TestCenteringIsAChangeOfParameters(t *testing.T) {
	rbm, rows, c := strongRBM(1), oracle.Matrix(fewRows...), trainers.DefaultCD()
	c.Epochs, c.Method = 1, trainers.Persistent
	plain := meanGradient(t, rbm, rows, c)
	c.Centering = true
	got := meanGradient(t, rbm, rows, c)

	mu, lambda := dense.ColumnMeans(rows), dense.ColumnMeans(oracle.Must(rbm.HiddenMean(rows)))
	want := append([]float64{}, plain...)
	for i := range 4 {
		for j := range 3 {
			m, l := float64(mu[i]), float64(lambda[j])
			want[3*i+j] -= m*plain[16+j] + plain[12+i]*l
			want[12+i] -= want[3*i+j] * l
			want[16+j] -= m * want[3*i+j]
		}
	}
	oracle.Near(t, "centered gradient", got, want, 1e-5)
}

func TestTemperatureFallsToOne(t *testing.T) {
	var r recorder
	rbm, c := strongRBM(2), trainers.DefaultCD()
	c.Epochs, c.Method, c.Chains, c.Steps, c.Temperature = 2, trainers.Persistent, 20000, 40, 2
	trainer := trainers.Trainer{Precision: ops.Float32, NewSolver: func() gorgonia.Solver { return &r }}
	oracle.OK(t, trainer.RBM(t.Context(), rbm, trainers.Data{Rows: oracle.Matrix(fewRows...)}, c))
	oracle.Near(t, "the gradient at 1", r.steps[1], exactly(rbm).Gradient(fewRows), 0.02)
	for _, p := range rbm.Parameters() {
		for i := range p.Value.Float32s() {
			p.Value.Float32s()[i] /= 2
		}
	}
	oracle.Near(t, "the gradient at 2", r.steps[0], exactly(rbm).Gradient(fewRows), 0.02)
}

func TestBinarisingSamplesAfresh(t *testing.T) {
	rbm, c := strongRBM(2), trainers.DefaultCD()
	c.Epochs, c.Batch, c.Method, c.Chains, c.Binarise = 400, 200, trainers.Persistent, 200, true
	// Grey rows of a half stand for every state alike.
	oracle.Near(t, "gradient", meanGradient(t, rbm, dense.Filled(0.5, 200, 4), c), exactly(rbm).Gradient(oracle.States(rbm.Visible)), 0.02)
}

func TestDiscriminativeGradient(t *testing.T) {
	rbm := oracle.Must(models.NewMemory(units.Binary(2), 2, units.Binary(3), 1))
	rbm.Weights, rbm.VisibleBias = oracle.Normal(1, 1, 4, 3), oracle.Normal(2, 1, 4)
	// The gradient of −log p(y | x) is that of the true pair, less its mean over both labels.
	pairs, exact := [][]float32{{1, 0, 1, 0}, {1, 0, 0, 1}}, exactly(rbm)
	other := 1 / (1 + math.Exp(exact.FreeEnergy(pairs[1], 1)-exact.FreeEnergy(pairs[0], 1)))
	want := floats.SubTo(make([]float64, 19), exact.Gradient(pairs[:1]), exact.Gradient(pairs[1:]))
	floats.Scale(other, want)

	var r recorder
	c, trainer := trainers.DefaultCD(), trainers.Trainer{Precision: ops.Float32, NewSolver: func() gorgonia.Solver { return &r }}
	c.Epochs, c.Batch, c.Objective = 1, 20000, trainers.Discriminative
	data := trainers.Data{Rows: oracle.Matrix(slices.Repeat([][]float32{{1, 0}}, 20000)...), Labels: make([]int, 20000)}
	oracle.OK(t, trainer.RBM(t.Context(), rbm, data, c))
	oracle.Near(t, "gradient", r.steps[0], want, 0.01)
}
