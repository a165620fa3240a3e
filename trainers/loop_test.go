package trainers_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/oracle"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/trainers"
	"github.com/deepbelief/deepbelief/units"
)

// counter is an algorithm that only counts its visits to each case.
type counter struct {
	trainers.Schedule
	visits  map[int]int
	metrics func() trainers.Metrics
}

func newCounter(epochs int) counter {
	return counter{Schedule: trainers.Schedule{Epochs: epochs, Batch: 2, Rate: 1}, visits: map[int]int{}}
}

func (counter) Name() string { return "counter" }

func (c counter) Prepare(s *trainers.Stage) error {
	s.Step = func(step trainers.Step) error {
		for _, number := range step.Cases {
			c.visits[number]++
		}
		return nil
	}
	if c.metrics != nil {
		s.Measure = func() (trainers.Metrics, error) { return c.metrics(), nil }
	}
	return nil
}

func fourRows() trainers.Source {
	return oracle.Must(trainers.InMemory(trainers.Batch{Rows: dense.New(4, 2)}))
}

func TestRowsAreVisitedByTheirWeights(t *testing.T) {
	weights := dense.Wrap([]float32{1, 0, 2.5, 0.5, 4}, 5)
	source, c := oracle.Must(trainers.InMemory(trainers.Batch{Rows: dense.New(5, 2), Weights: weights})), newCounter(1000)
	oracle.OK(t, new(trainers.Trainer).Run(t.Context(), newRBM(2, 2), source, c))
	for row, weight := range weights.Float32s() {
		oracle.Close(t, "visits", float64(c.visits[row]), 4000*float64(weight)/8, 50*float64(min(weight, 1)))
	}
}

func TestAStreamWeighsRowsAcrossItsBatches(t *testing.T) {
	trainer, steps := new(trainers.Trainer), 0
	trainer.OnStep = func(trainers.Progress) { steps++ }
	c := newCounter(1)
	c.Batch = 1
	stream, visits := trainer.Stream(newRBM(2, 2), c), map[float32]int{}
	for range 2000 {
		for _, weight := range []float32{3, 0, 1} {
			before := steps
			oracle.OK(t, stream.Push(t.Context(), trainers.Batch{Rows: dense.New(1, 2), Weights: dense.Wrap([]float32{weight}, 1)}))
			visits[weight] += steps - before
		}
	}
	for weight, count := range visits {
		oracle.Close(t, "visits", float64(count), 1000*float64(weight), 80*float64(min(weight, 1)))
	}
}

func TestARowOfWeightZeroIsAbsent(t *testing.T) {
	train := func(data trainers.Data) []byte {
		rbm, trainer := newRBM(4, 3), trainers.Trainer{Validation: 0.25}
		oracle.OK(t, trainer.RBM(t.Context(), rbm, data, trainers.DefaultCD()))
		return bytesOf(rbm)
	}
	padded := oracle.Matrix(slices.Insert(slices.Clone(fewRows), 1, []float32{1, 1, 1, 1})...)
	got := train(trainers.Data{Rows: padded, Weights: []float64{1, 0, 2, 1, 3}})
	if !slices.Equal(got, train(trainers.Data{Rows: oracle.Matrix(fewRows...), Weights: []float64{1, 2, 1, 3}})) {
		t.Error("the row changed the model")
	}
	err := new(trainers.Trainer).RBM(t.Context(), newRBM(4, 3), trainers.Data{Rows: padded, Weights: []float64{1, -1, 1, 1, 1}}, trainers.DefaultCD())
	oracle.Fails(t, err, "row 2 has weight -1")
}

func TestBlanksAreNamedWhenTheySpoilARun(t *testing.T) {
	rbm := newRBM(2, 2)
	spoil := func(trainers.Progress) { rbm.Weights.Float32s()[0] = blank }
	source := oracle.Must(trainers.InMemory(trainers.Batch{Rows: oracle.Matrix([]float32{1, blank})}))
	trainer := trainers.Trainer{OnStep: spoil}
	oracle.Fails(t, trainer.Run(t.Context(), rbm, source, newCounter(1)), "fill the rows' blanks")
}

func TestHooksCanFailOrStop(t *testing.T) {
	full := errors.New("the disk is full")
	trainer := trainers.Trainer{Hooks: []trainers.Hook{{AfterStep: func(trainers.Progress) error { return full }}}}
	if err := trainer.Run(t.Context(), newRBM(2, 2), fourRows(), newCounter(9)); !errors.Is(err, full) {
		t.Errorf("the error is %v", err)
	}
	rbm, c := newRBM(2, 2), newCounter(9)
	trainer = trainers.Trainer{Hooks: []trainers.Hook{{AfterEpoch: func(r trainers.Report) error {
		if r.Epoch == 3 {
			return trainers.ErrStop
		}
		return nil
	}}}}
	oracle.OK(t, trainer.Run(t.Context(), rbm, fourRows(), c))
	if c.visits[0] != 3 || rbm.Training[0].Epoch != 3 {
		t.Errorf("%d epochs ran, and the history says %d", c.visits[0], rbm.Training[0].Epoch)
	}
}

func TestPatienceEndsALevelStage(t *testing.T) {
	epochs, c := 0, newCounter(100)
	c.Patience = 5
	c.metrics = func() trainers.Metrics {
		epochs++
		return trainers.Metrics{"validation_error_rate": float64(max(0, 3-epochs))}
	}
	trainer := trainers.Trainer{Validation: 0.5}
	oracle.OK(t, trainer.Run(t.Context(), newRBM(2, 2), fourRows(), c))
	if epochs != 8 {
		t.Errorf("%d epochs ran; the error reached 0 in the third", epochs)
	}
	c.metrics = nil
	oracle.Fails(t, trainer.Run(t.Context(), newRBM(2, 2), fourRows(), c), "measures none")
}

func TestHistoryRecordsTheSolverThatRan(t *testing.T) {
	rbm, trainer := newRBM(4, 2), trainers.Trainer{NewSolver: func() gorgonia.Solver { return gorgonia.NewVanillaSolver() }}
	oracle.OK(t, trainer.RBM(t.Context(), rbm, trainers.Data{Rows: oracle.Matrix(fewRows...)}, trainers.DefaultCD()))
	if settings := string(rbm.Training[0].Settings); strings.Contains(settings, "rate") || !strings.Contains(settings, "VanillaSolver") {
		t.Errorf("the settings are %s", settings)
	}
}

// chunks returns batches of rows that are each one of six patterns, with a little noise.
func chunks(count int) (batches []*tensor.Dense) {
	patterns, random := oracle.Rows(oracle.Coins(1, 0.4, 6, 30)), rand.New(rand.NewPCG(1, 1))
	for i := range count {
		batch := oracle.Coins(uint64(i), 0.03, 50, 30)
		for _, row := range oracle.Rows(batch) {
			for c, on := range patterns[random.IntN(6)] {
				row[c] = on + row[c] - 2*on*row[c]
			}
		}
		batches = append(batches, batch)
	}
	return batches
}

func streamSettings() trainers.CD {
	c := trainers.DefaultFor(trainers.Persistent, 20000, nil, nil)
	c.Epochs, c.Batch, c.Decay = 1, 50, 0
	return c
}

func TestAStreamLearnsAsOnePassDoes(t *testing.T) {
	batches, c := chunks(400), streamSettings()
	var all [][]float32
	pushed, called, once := newRBM(30, 12), newRBM(30, 12), newRBM(30, 12)
	stream, repeated := new(trainers.Trainer).Stream(pushed, c), new(trainers.Trainer)
	for _, batch := range batches {
		oracle.OK(t, stream.Push(t.Context(), trainers.Batch{Rows: batch}))
		oracle.OK(t, repeated.RBM(t.Context(), called, trainers.Data{Rows: batch}, c))
		all = append(all, oracle.Rows(batch)...)
	}
	oracle.OK(t, stream.Close())
	oracle.OK(t, new(trainers.Trainer).RBM(t.Context(), once, trainers.Data{Rows: oracle.Matrix(all...)}, c))
	score := func(rbm *models.RBM) float64 { return stat.Mean(oracle.Must(rbm.PseudoLogLikelihood(batches[0])), nil) }
	oracle.Close(t, "the stream's pseudo-likelihood", score(pushed), score(once), 0.5)
	oracle.Close(t, "that of a call for each batch", score(called), score(once), 0.5)
	if score(once) < -8 || len(pushed.Training) != 1 {
		t.Errorf("one pass scores %.1f, where independent units score about −17; the stream has %d stages", score(once), len(pushed.Training))
	}
}

func TestASecondCallKeepsTheMomentum(t *testing.T) {
	// With a rate of almost 0, only the first call's momentum can move the weights.
	rbm, c, trainer := strongRBM(1), trainers.DefaultCD(), new(trainers.Trainer)
	c.Epochs, c.Warmup = 1, 0
	data, weights := trainers.Data{Rows: oracle.Matrix(fewRows...)}, rbm.Weights.Float32s()
	start := slices.Clone(weights)
	oracle.OK(t, trainer.RBM(t.Context(), rbm, data, c))
	want := slices.Clone(weights)
	for i := range want {
		want[i] += 0.9 * (weights[i] - start[i])
	}
	c.Rate = 1e-12
	oracle.OK(t, trainer.RBM(t.Context(), rbm, data, c))
	oracle.Near(t, "weights", weights, want, 1e-6)
}

func TestAStreamResumesAndRefusesBadBatches(t *testing.T) {
	batches := chunks(6)
	batches[3].Float32s()[7] = blank // which the first batch did not foretell
	checkpoints := trainers.Checkpoints{Path: filepath.Join(t.TempDir(), "checkpoint"), Resume: true}
	train := func(trainer trainers.Trainer, stopAt int) ([]byte, error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		rbm := newRBM(30, 5)
		stream := trainer.Stream(rbm, streamSettings())
		for i, batch := range batches {
			if i == stopAt {
				cancel()
			}
			if err := stream.Push(ctx, trainers.Batch{Rows: batch}); err != nil {
				return nil, err
			}
			oracle.Fails(t, stream.Push(ctx, trainers.Batch{Rows: dense.Filled(2, 1, 30)}), "outside a binary unit's range")
			oracle.Fails(t, stream.Push(ctx, trainers.Batch{Rows: dense.New(1, 29)}), "other numbers of columns")
		}
		oracle.OK(t, stream.Close())
		return bytesOf(rbm), nil
	}
	_, err := train(trainers.Trainer{Checkpoints: checkpoints}, 4)
	oracle.Fails(t, err, "canceled")
	if !slices.Equal(oracle.Must(train(trainers.Trainer{Checkpoints: checkpoints}, -1)), oracle.Must(train(trainers.Trainer{}, -1))) {
		t.Error("the resumed stream gave other bytes")
	}
}

func TestAnRBMOfMultinomialUnitsTrains(t *testing.T) {
	// Each document draws 20 to 200 words from the first five, or from the last five.
	rows, random := dense.New(400, 10), rand.New(rand.NewPCG(1, 1))
	for r, row := range oracle.Rows(rows) {
		for range 20 + random.IntN(180) {
			row[r%2*5+random.IntN(5)]++
		}
	}
	rbm := oracle.Must(models.NewRBM(units.Side{units.Multinomial(10)}, units.Binary(4), 1))
	oracle.OK(t, new(trainers.Trainer).RBM(t.Context(), rbm, trainers.Data{Rows: rows}, trainers.DefaultCD()))
	shares := oracle.Must(rbm.VisibleMean(oracle.Must(rbm.HiddenMean(dense.Rows(rows, 0, 2)))))
	want := slices.Concat(slices.Repeat([]float32{0.2}, 5), make([]float32, 10), slices.Repeat([]float32{0.2}, 5))
	oracle.Near(t, "each word's share", shares.Float32s(), want, 0.04)
	if largest := slices.Max(rbm.Weights.Float32s()); largest > 5 {
		t.Errorf("a weight is %g", largest)
	}
}
