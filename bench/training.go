package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset/alignment"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/models/conv"
	"github.com/deepbelief/deepbelief/models/family"
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/trainers"
	"github.com/deepbelief/deepbelief/units"
)

// firstEpoch returns the time of the one epoch that train runs.
func (in inputs) firstEpoch(train func(*trainers.Trainer) error) (elapsed time.Duration, err error) {
	err = train(&trainers.Trainer{Precision: in.precision, OnEpoch: func(r trainers.Report) { elapsed = r.Duration }})
	return elapsed, err
}

// newRBM times an epoch of a new RBM with binary hidden units.
func (in inputs) newRBM(rows *tensor.Dense, visible units.Side, hidden, batch, steps int, rate float64) (time.Duration, error) {
	rbm, err := models.NewRBM(visible, units.Binary(hidden), 1)
	if err != nil {
		return 0, err
	}
	return in.contrast(rows, rbm, batch, steps, rate)
}

// contrast times an epoch of CD with momentum and weight decay.
func (in inputs) contrast(rows *tensor.Dense, rbm *models.RBM, batch, steps int, rate float64) (time.Duration, error) {
	settings := trainers.DefaultCD()
	settings.Schedule = trainers.Schedule{Epochs: 1, Batch: batch, Rate: rate, Momentum: 0.9, WeightDecay: 2e-4}
	settings.Steps = steps
	return in.firstEpoch(func(t *trainers.Trainer) error {
		return t.RBM(context.Background(), rbm, trainers.Data{Rows: rows}, settings)
	})
}

func binaryRBM(hidden, batch, steps int) job {
	return job{
		name: fmt.Sprintf("binary RBM, %d hidden, batch %d, CD-%d", hidden, batch, steps),
		peer: []any{"binary_rbm", hidden, batch, steps},
		ours: func(in inputs) (time.Duration, error) {
			return in.newRBM(in.images, units.Binary(784), hidden, batch, steps, 0.05)
		},
	}
}

func gaussianRBM(in inputs) (time.Duration, error) {
	rows := dense.New(in.rows()/3, 784)
	units.NewNoise(1, 0, 0).AddNormal(rows.Float32s(), 1)
	return in.newRBM(rows, units.Side{units.Gaussian{Size: 784}}, 500, 100, 1, 0.001)
}

func categoricalRBM(in inputs) (time.Duration, error) {
	const columns, states = 100, 21
	rows, random := dense.New(in.rows()/6, columns*states), rand.New(rand.NewPCG(1, 2))
	for cell := range slices.Chunk(rows.Float32s(), states) {
		cell[random.IntN(states)] = 1
	}
	return in.newRBM(rows, slices.Repeat(units.Side{units.Categorical(states)}, columns), 100, 100, 5, 0.05)
}

// proteinFamily has the size of the Kunitz domain's alignment, and the settings that it is trained with by default.
func proteinFamily(in inputs) (time.Duration, error) {
	shape, random := alignment.Shape{Alphabet: alignment.Protein, Sites: 53}, rand.New(rand.NewPCG(1, 2))
	sequences := trainers.Sequences{Alignment: &alignment.Alignment{Shape: shape, Names: make([]string, in.rows()/6)}}
	for range sequences.Len() * shape.Sites {
		sequences.Codes = append(sequences.Codes, byte(random.IntN(len(shape.Alphabet))))
	}
	model, err := family.New(shape, units.Side{units.NewDReLU(100)}, 1)
	if err != nil {
		return 0, err
	}
	settings := trainers.DefaultFamily(trainers.Persistent, sequences)
	settings.Epochs, settings.Batch, settings.Steps = 1, 100, 10
	return in.firstEpoch(func(t *trainers.Trainer) error { return t.Family(context.Background(), model, sequences, settings) })
}

func fineTuning(in inputs) (time.Duration, error) {
	data := trainers.Data{Rows: dense.Rows(in.images, 0, in.rows()/3)}
	for row := range in.rows() / 3 {
		data.Labels = append(data.Labels, row%10)
	}
	stack, err := models.Untrained(1, units.Binary(784), units.Binary(500), units.Binary(500), units.Binary(2000))
	if err != nil {
		return 0, err
	}
	net, err := models.NewClassifier(stack, 10)
	if err != nil {
		return 0, err
	}
	settings := trainers.DefaultBackprop(models.Classifier, len(data.Labels))
	settings.Epochs = 1
	return in.firstEpoch(func(t *trainers.Trainer) error { return t.Backprop(context.Background(), net, data, settings) })
}

// convolutionalRBM is the first layer of Lee and others (2009).
func convolutionalRBM(in inputs) (time.Duration, error) {
	rows, image := dense.Rows(in.images, 0, max(1, in.rows()/20)), ops.Image{Height: 28, Width: 28, Channels: 1}
	stack, err := conv.NewDBN(units.Binary(784), image, []conv.Shape{{Filters: 40, Size: 12, Pool: 2}}, 1)
	if err != nil {
		return 0, err
	}
	settings := trainers.DefaultConv(stack, 0, rows.Shape()[0])
	settings.Epochs = 1
	return in.firstEpoch(func(t *trainers.Trainer) error {
		return t.Conv(context.Background(), stack, trainers.Data{Rows: rows}, []trainers.CD{settings})
	})
}
