package likelihood

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pkg/errors"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/layers"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/units"
)

// runsPerRow is the number of reverse runs that start from each row.
const runsPerRow = 4

// annealer moves chains between an RBM and independent units with the same means.
type annealer struct {
	rbm        *models.RBM
	rows, base *tensor.Dense
	runs       int
	seed       uint64
}

func newAnnealer(ctx context.Context, rbm *models.RBM, rows *tensor.Dense, runs int, seed uint64) (a *annealer, err error) {
	if runs > models.MaxGenerated/2/max(rbm.Visible.Size(), rbm.Hidden.Size()) {
		return nil, errors.Errorf("%d AIS runs are too many for a model of this size", runs)
	}
	if rows == nil {
		whole := &models.RBM{Visible: rbm.Visible, Hidden: rbm.Hidden, Weights: rbm.Weights, VisibleBias: rbm.VisibleBias, HiddenBias: rbm.HiddenBias}
		rows, err = whole.Generate(ctx, models.Generation{Count: runs, Seed: seed})
	} else {
		rows, err = models.CheckRows(rows, rbm.Visible)
	}
	if err != nil {
		return nil, err
	}
	return &annealer{rbm: rbm, rows: rows, base: independent(rbm.Visible, rows), runs: runs, seed: seed}, nil
}

// independent fits the inputs of independent units to rows. It counts one more row, of the
// units' means under no input, so that no state is ruled out.
func independent(side units.Side, rows *tensor.Dense) *tensor.Dense {
	input, n := dense.New(side.Size()), float32(rows.Shape()[0])
	x := input.Float32s()
	side.Mean(x, x)
	for c, mean := range dense.ColumnMeans(rows) {
		x[c] = (n*mean + x[c]) / (n + 1)
	}
	side.Bias(x, x)
	return input
}

// beta is the k-th of steps+1 values from 0 to 1. They are closer together near the model, where it mixes worst.
func beta(k, steps int) float32 { return float32(1 - math.Pow(1-float64(k)/float64(steps), 1.5)) }

func (a *annealer) estimate(ctx context.Context, steps int) (Estimate, error) {
	gains, err := a.anneal(ctx, steps)
	if err != nil {
		return Estimate{}, err
	}
	logZ0 := a.rbm.Visible.LogPartition(a.base.Float32s()) + a.rbm.Hidden.LogPartition(make([]float32, a.rbm.Hidden.Size()))
	forward, reverse := gains[:a.runs], gains[a.runs:]
	e := Estimate{Method: AIS, Temperatures: steps, LogZ: logZ0 + logMeanExp(forward)}

	// The weights' relative standard error is the standard error of the log of their mean.
	floats.AddConst(logZ0-e.LogZ, forward)
	exponentiate(forward)
	n := float64(a.runs)
	margin := stat.StdDev(forward, nil) / math.Sqrt(n) * distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)
	// Rounding to float32 sets a floor, which matters when every run agrees.
	margin = max(margin, 1e-6*math.Abs(e.LogZ))
	e.Interval = [2]float64{e.LogZ - margin, e.LogZ + margin}

	var byRow []float64
	for runs := range slices.Chunk(reverse, runsPerRow) {
		byRow = append(byRow, logZ0-logMeanExp(runs))
	}
	e.Reverse = stat.Mean(byRow, nil)
	if math.IsNaN(e.LogZ+e.Reverse) || math.IsInf(e.LogZ+e.Reverse, 0) {
		return e, errors.New("the model cannot be normalised: its chains ran off to infinity")
	}
	return e, nil
}

func logMeanExp(xs []float64) float64 { return floats.LogSumExp(xs) - math.Log(float64(len(xs))) }

// anneal returns each run's log weight: first those from the base to the model, and then those the other way.
// Both directions share one batch, so that they share each reading of the weights.
func (a *annealer) anneal(ctx context.Context, steps int) ([]float64, error) {
	state, err := a.start()
	if err != nil {
		return nil, err
	}
	program, err := graph.NewFrozenProgram(a.seed, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		v, t := b.Parameter("state", state), layers.Tempered{RBM: a.rbm.Layer(b), Beta: in[1], Base: b.Parameter("base", a.base)}
		path := t.Path(v)
		b.Carry(v, t.SampleVisible(t.VisibleMean(t.SampleHidden(t.HiddenMeanOf(path.Input)))))
		return gorgonia.Nodes{b.Keep(b.Ops.Gain(path, in[0], in[1]))}
	})
	if err != nil {
		return nil, err
	}
	from, to, gains := dense.New(2*a.runs, 1), dense.New(2*a.runs, 1), make([]float64, 2*a.runs)
	setBetas := func(betas *tensor.Dense, k int) {
		rising, falling := beta(k, steps), beta(steps-k, steps)
		for r := range a.runs {
			betas.Float32s()[r], betas.Float32s()[a.runs+r] = rising, falling
		}
	}
	for k := 0; k < steps && ctx.Err() == nil; k++ {
		setBetas(from, k)
		setBetas(to, k+1)
		out, err := program.Run(from, to)
		if err != nil {
			return nil, err
		}
		floats.Add(gains, out[0].Float64s())
	}
	return gains, errors.WithStack(ctx.Err())
}

// start returns exact samples of the base, and then rows of the data.
func (a *annealer) start() (*tensor.Dense, error) {
	side, data := a.rbm.Visible, dense.View(a.rows)
	state, random := dense.New(2*a.runs, data.Cols), rand.New(rand.NewPCG(a.seed, 0))
	m, noise := dense.View(state), units.NewNoise(^a.seed, 0, 0)
	var chosen int
	for r := range a.runs {
		row := dense.Row(m, r)
		side.Mean(row, a.base.Float32s())
		side.Sample(row, row, noise.Skip(r*m.Cols))
		if r%runsPerRow == 0 {
			chosen = random.IntN(data.Rows)
		}
		copy(dense.Row(m, a.runs+r), dense.Row(data, chosen))
	}
	return Binarise(state, side, a.seed)
}

// Binarise samples the discrete units of rows that hold probabilities, such as grey pixels. A likelihood is defined only for states.
func Binarise(rows *tensor.Dense, side units.Side, seed uint64) (*tensor.Dense, error) {
	rows, err := models.CheckRows(rows, side)
	if err != nil {
		return nil, err
	}
	return mapRows(seed+1, func(b *graph.Builder, in gorgonia.Nodes) *gorgonia.Node {
		return b.Keep(b.Ops.Binarise(in[0], side, b.Random))
	}, rows)
}
