package trainers_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/oracle"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/trainers"
)

// The other tests' models are too small for Int8 to use bytes.
func TestInt8LearnsAsFloat32DoesAndResumesExactly(t *testing.T) {
	data := trainers.Data{Rows: dense.Rows(digits().Rows, 0, 1000)}
	settings := trainers.DefaultCD()
	settings.Epochs, settings.Method, settings.Centering, settings.SparsityTarget = 4, trainers.Persistent, true, 0.3
	train := func(ctx context.Context, trainer trainers.Trainer) (*models.RBM, error) {
		rbm := newRBM(784, 40)
		return rbm, trainer.RBM(ctx, rbm, data, settings)
	}
	fit := func(rbm *models.RBM) float64 {
		return stat.Mean(oracle.Must(rbm.PseudoLogLikelihood(dense.Rows(data.Rows, 0, 200))), nil)
	}
	whole := oracle.Must(train(t.Context(), trainers.Trainer{Precision: ops.Int8, Threads: 1}))
	got, want := fit(whole), fit(oracle.Must(train(t.Context(), trainers.Trainer{Precision: ops.Float32})))
	if got == want || math.Abs(got/want-1) > 0.02 {
		t.Errorf("the pseudo-log-likelihood is %g, and %g in float32", got, want)
	}

	checkpoints := trainers.Checkpoints{Path: filepath.Join(t.TempDir(), "checkpoint"), Resume: true}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := train(ctx, trainers.Trainer{Precision: ops.Int8, Checkpoints: checkpoints, OnStep: func(p trainers.Progress) {
		if p.Step == 17 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted run gave %v", err)
	}
	resumed := oracle.Must(train(t.Context(), trainers.Trainer{Threads: 3, Checkpoints: checkpoints}))
	oracle.Near(t, "weights", resumed.Weights.Float32s(), whole.Weights.Float32s(), 0)
}
