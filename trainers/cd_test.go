package trainers_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/oracle"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/trainers"
	"github.com/deepbelief/deepbelief/units"
)

func newRBM(visible, hidden int) *models.RBM {
	return oracle.Must(models.NewRBM(units.Binary(visible), units.Binary(hidden), 1))
}

func strongRBM(deviation float64) *models.RBM {
	r := newRBM(4, 3)
	r.Weights, r.VisibleBias, r.HiddenBias = oracle.Normal(1, deviation, 4, 3), oracle.Normal(2, 0.5, 4), oracle.Normal(3, 0.5, 3)
	return r
}

func exactly(r *models.RBM) oracle.RBM {
	return oracle.RBM{Visible: r.Visible, Hidden: r.Hidden, W: r.Weights.Float32s(), A: r.VisibleBias.Float32s(), B: r.HiddenBias.Float32s()}
}

// recorder is a solver that keeps each step's gradient, and changes nothing.
type recorder struct{ steps [][]float64 }

func (r *recorder) Step(model []gorgonia.ValueGrad) error {
	var all []float64
	for _, p := range model {
		for _, g := range oracle.Must(p.Grad()).(*tensor.Dense).Float32s() {
			all = append(all, float64(g))
		}
	}
	r.steps = append(r.steps, all)
	return nil
}

// meanGradient is the mean over the second half of the steps.
func meanGradient(t *testing.T, rbm *models.RBM, rows *tensor.Dense, c trainers.CD) []float64 {
	var r recorder
	trainer := trainers.Trainer{Precision: ops.Float32, NewSolver: func() gorgonia.Solver { return &r }}
	oracle.OK(t, trainer.RBM(t.Context(), rbm, trainers.Data{Rows: rows}, c))
	late, mean := r.steps[len(r.steps)/2:], make([]float64, len(r.steps[0]))
	for _, step := range late {
		floats.AddScaled(mean, 1/float64(len(late)), step)
	}
	return mean
}

var fewRows = [][]float32{{1, 0, 1, 0}, {0, 0, 1, 1}, {1, 0, 0, 0}, {0, 1, 0, 1}}

func TestCDGradientApproachesTheExactOne(t *testing.T) {
	rbm, rows := strongRBM(2), oracle.Matrix(slices.Repeat(fewRows, 2000)...)
	want, c, last := exactly(rbm).Gradient(fewRows), trainers.DefaultCD(), math.Inf(1)
	c.Epochs, c.Batch, c.SampleVisible = 6, 8000, true
	for _, c.Steps = range []int{1, 2, 30} {
		distance := floats.Distance(meanGradient(t, rbm, rows, c), want, math.Inf(1))
		if distance > 0.8*last {
			t.Errorf("CD-%d is %.4f from the gradient; fewer steps were %.4f from it", c.Steps, distance, last)
		}
		last = distance
	}
	oracle.Close(t, "the distance of CD-30", last, 0, 0.008)
}

func TestPCDGradientIsExactOnAverage(t *testing.T) {
	rbm, c := strongRBM(2), trainers.DefaultCD()
	c.Method, c.Epochs, c.Chains = trainers.Persistent, 100, 2000
	oracle.Near(t, "gradient", meanGradient(t, rbm, oracle.Matrix(fewRows...), c), exactly(rbm).Gradient(fewRows), 0.01)
}

func TestPhaseDifferenceIsAutodiffOfFreeEnergy(t *testing.T) {
	rbm, data, fantasy := strongRBM(1), oracle.Coins(1, 0.5, 5, 4), oracle.Coins(2, 0.5, 7, 4)

	explicit := graph.NewProgram(oracle.Must(ops.NewEngine(ops.Config{})), 1, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		layer := rbm.Layer(b)
		layer.Learn(ops.Phase{Visible: in[0], Hidden: layer.HiddenMean(in[0])}, ops.Phase{Visible: in[1], Hidden: layer.HiddenMean(in[1])})
		return nil
	})
	oracle.Must(explicit.Run(data, fantasy))

	// Only Gorgonia's own ops, so that the two share nothing.
	g, must := gorgonia.NewGraph(), gorgonia.Must
	b := graph.On(g, 1)
	p := rbm.Layer(b).Parameters()
	meanFreeEnergy := func(rows *tensor.Dense) *gorgonia.Node {
		v := b.Parameter("v", rows)
		input := must(gorgonia.BroadcastAdd(must(gorgonia.Mul(v, p[0])), p[2], nil, []byte{0}))
		softplus := must(gorgonia.Sum(must(gorgonia.Log1p(must(gorgonia.Exp(input)))), 1))
		return must(gorgonia.Neg(must(gorgonia.Mean(must(gorgonia.Add(softplus, must(gorgonia.Mul(v, p[1]))))))))
	}
	gradients := oracle.Must(gorgonia.Grad(must(gorgonia.Sub(meanFreeEnergy(data), meanFreeEnergy(fantasy))), p...))
	oracle.OK(t, gorgonia.NewTapeMachine(g).RunAll())
	for i, ours := range explicit.Gradients() {
		oracle.Near(t, p[i].Name(), oracle.Must(ours.Grad()).(*tensor.Dense).Float32s(), gradients[i].Value().(*tensor.Dense).Float32s(), 1e-5)
	}
}

func meanLogLikelihood(rbm *models.RBM, rows [][]float32) (mean float64) {
	_, logZ := exactly(rbm).Marginal(1)
	for _, v := range rows {
		mean -= (exactly(rbm).FreeEnergy(v, 1) + logZ) / float64(len(rows))
	}
	return mean
}

var twoPatterns = [][]float32{{1, 1, 1, 0, 0, 0}, {0, 0, 0, 1, 1, 1}}

func TestEverySolverLearns(t *testing.T) {
	for name, solver := range map[string]func() gorgonia.Solver{
		"ours":     nil,
		"vanilla":  func() gorgonia.Solver { return gorgonia.NewVanillaSolver(gorgonia.WithLearnRate(0.5)) },
		"momentum": func() gorgonia.Solver { return gorgonia.NewMomentum(gorgonia.WithLearnRate(0.1)) },
		"adam":     func() gorgonia.Solver { return gorgonia.NewAdamSolver(gorgonia.WithLearnRate(0.03)) },
		"rmsprop":  func() gorgonia.Solver { return gorgonia.NewRMSPropSolver(gorgonia.WithLearnRate(0.02)) },
	} {
		rbm, c, trainer := newRBM(6, 3), trainers.DefaultCD(), trainers.Trainer{NewSolver: solver}
		c.Epochs, c.Steps = 300, 3
		oracle.OK(t, trainer.RBM(t.Context(), rbm, trainers.Data{Rows: oracle.Matrix(slices.Repeat(twoPatterns, 20)...)}, c))
		// Independent units give −4.16, and a perfect model −0.69.
		if got := meanLogLikelihood(rbm, twoPatterns); got < -1.5 {
			t.Errorf("%s reached a log-likelihood of %.2f", name, got)
		}
	}
}

func meanOf(t *tensor.Dense) (mean float64) {
	for _, x := range t.Float32s() {
		mean += float64(x) / float64(t.Size())
	}
	return mean
}

func TestShortLastBatchIsWeightedRightly(t *testing.T) {
	rbm, c := newRBM(20, 10), trainers.DefaultFor(trainers.Persistent, 10_000, nil, nil)
	c.Epochs = 200
	oracle.OK(t, new(trainers.Trainer).RBM(t.Context(), rbm, trainers.Data{Rows: oracle.Coins(1, 0.5, 101, 20)}, c))
	oracle.Close(t, "mean sample", meanOf(oracle.Must(rbm.Generate(t.Context(), models.Generation{Count: 500, Steps: 50}))), 0.5, 0.05)
}

func TestEveryRowIsUsedOnce(t *testing.T) {
	for rows, batch := range map[int]int{13: 10, 3: 100} {
		// Each row turns on one unit that the model never does, so that unit's gradient counts the row.
		data, rbm := dense.New(rows, rows), newRBM(rows, 1)
		for r, row := range oracle.Rows(data) {
			row[r] = 1
		}
		rbm.VisibleBias = dense.Filled(-30, rows)
		var r recorder
		c, trainer := trainers.DefaultCD(), trainers.Trainer{Precision: ops.Float32, NewSolver: func() gorgonia.Solver { return &r }}
		c.Epochs, c.Batch = 1, batch
		oracle.OK(t, trainer.RBM(t.Context(), rbm, trainers.Data{Rows: data}, c))
		uses := make([]float64, rows)
		for i, step := range r.steps {
			floats.AddScaled(uses, -float64(min(batch, rows-i*batch)), step[rows:2*rows])
		}
		oracle.Near(t, "uses", uses, slices.Repeat([]float64{1}, rows), 1e-4)
	}
}

func TestSparsityTarget(t *testing.T) {
	rbm, rows, c := newRBM(20, 10), oracle.Coins(1, 0.5, 500, 20), trainers.DefaultCD()
	c.SparsityTarget = 0.05
	oracle.OK(t, new(trainers.Trainer).RBM(t.Context(), rbm, trainers.Data{Rows: rows}, c))
	oracle.Close(t, "mean activity", meanOf(oracle.Must(rbm.Features(rows))), 0.05, 0.02)
}

func TestDivergenceKeepsTheLastGoodModel(t *testing.T) {
	rbm, c := oracle.Must(models.NewRBM(units.Side{units.Gaussian{Size: 20}}, units.Binary(10), 1)), trainers.DefaultCD()
	c.Rate = 50
	err := new(trainers.Trainer).RBM(t.Context(), rbm, trainers.Data{Rows: oracle.Normal(1, 1, 1000, 20)}, c)
	if !errors.Is(err, trainers.ErrDiverged) {
		t.Fatalf("the error is %v", err)
	}
	oracle.Fails(t, err, "lower the rate")
	oracle.OK(t, rbm.Validate())
}

func TestConstantColumnAndAbsentClass(t *testing.T) {
	rbm := oracle.Must(models.NewMemory(units.Binary(3), 3, units.Binary(4), 1))
	rows, c := oracle.Matrix(slices.Repeat([][]float32{{0, 1, 0}, {0, 1, 1}}, 50)...), trainers.DefaultCD()
	c.Epochs = 200
	labels := slices.Repeat([]int{0, 2}, 50)
	oracle.OK(t, new(trainers.Trainer).RBM(t.Context(), rbm, trainers.Data{Rows: rows, Labels: labels}, c))
	oracle.OK(t, rbm.Validate())
	oracle.Close(t, "error rate", oracle.Must(oracle.Must(rbm.Classify(rows)).ErrorRate(labels)), 0, 0)
}

func TestWideSparseRowsGetDistinctFeatures(t *testing.T) {
	rbm, rows, c := newRBM(20_000, 8), oracle.Coins(1, 0.002, 1000, 20_000), trainers.DefaultCD()
	c.Epochs = 3
	oracle.OK(t, new(trainers.Trainer).RBM(t.Context(), rbm, trainers.Data{Rows: rows}, c))
	features := oracle.Must(rbm.Features(rows))
	first := oracle.Rows(dense.Transposed(features))[0]
	if mean := meanOf(features); mean > 0.9 || slices.Max(first) < 1.1*slices.Min(first) {
		t.Errorf("features have mean %g, and the first runs from %g to %g", mean, slices.Min(first), slices.Max(first))
	}
}

func TestSettingsAreCheckedByName(t *testing.T) {
	for text, spoil := range map[string]func(*trainers.CD){
		"rate is NaN":   func(c *trainers.CD) { c.Rate = math.NaN() },
		"batch is 0":    func(c *trainers.CD) { c.Batch = 0 },
		"momentum is 1": func(c *trainers.CD) { c.Momentum = 1 },
		"method is x":   func(c *trainers.CD) { c.Method = "x" },
	} {
		c := trainers.DefaultCD()
		spoil(&c)
		oracle.Fails(t, new(trainers.Trainer).RBM(t.Context(), newRBM(2, 2), trainers.Data{Rows: dense.New(3, 2)}, c), text)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	steps := 0
	trainer := trainers.Trainer{OnStep: func(trainers.Progress) { steps++; cancel() }}
	err := trainer.RBM(ctx, newRBM(2, 2), trainers.Data{Rows: dense.New(300, 2)}, trainers.DefaultCD())
	if !errors.Is(err, context.Canceled) || steps != 1 {
		t.Errorf("after %d steps the error is %v", steps, err)
	}
}

func TestAWideLayerStartsWithNoMoreGainThanOneOf500(t *testing.T) {
	for _, size := range []int{501, 2000, 20_000} {
		c := trainers.DefaultFor(trainers.Contrastive, 100, units.Binary(4), units.Binary(size))
		c.Epochs, c.Rate = 1, 1e-9
		rbm, rows := newRBM(4, size), oracle.Coins(1, 0.5, 10, 4)
		oracle.OK(t, new(trainers.Trainer).RBM(t.Context(), rbm, trainers.Data{Rows: rows}, c))
		means := oracle.Rows(oracle.Must(rbm.HiddenMean(rows)))[0]
		oracle.Close(t, "the sum of the squared means", dense.Dot(means, means), 500*0.5*0.5, 3)
	}
}
