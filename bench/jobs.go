package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/mnist"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/trainers"
	"github.com/deepbelief/deepbelief/units"
)

// job is one row of the table.
type job struct {
	name string
	// peer is a function in peers.py, and then its arguments.
	peer []any
	// ours does the same work once, and returns the time of the part that the peer times.
	ours func(inputs) (time.Duration, error)
}

// headline matches the jobs that the README quotes.
const headline = "^binary RBM"

var jobs = []job{
	binaryRBM(500, 100, 1),
	binaryRBM(2000, 100, 1),
	binaryRBM(500, 10, 1),
	binaryRBM(500, 100, 10),
}

// inputs is what every job is given.
type inputs struct {
	images    *tensor.Dense
	precision ops.Precision
}

func loadInputs(mnistDir string, rows int, precision ops.Precision) (inputs, error) {
	images, _, _, err := dataset.Load(filepath.Join(mnistDir, mnist.TrainImages), dataset.Options{})
	if err != nil {
		return inputs{}, err
	}
	return inputs{images: dense.Rows(images, 0, rows), precision: precision}, nil
}

// firstEpoch returns the time of the one epoch that train runs.
func (in inputs) firstEpoch(train func(*trainers.Trainer) error) (elapsed time.Duration, err error) {
	err = train(&trainers.Trainer{Precision: in.precision, OnEpoch: func(r trainers.Report) { elapsed = r.Duration }})
	return elapsed, err
}

// contrast times an epoch of CD with momentum and weight decay.
func (in inputs) contrast(rows *tensor.Dense, visible units.Side, hidden, batch, steps int, rate float64) (time.Duration, error) {
	rbm, err := models.NewRBM(visible, units.Binary(hidden), 1)
	if err != nil {
		return 0, err
	}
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
			return in.contrast(in.images, units.Binary(784), hidden, batch, steps, 0.05)
		},
	}
}
