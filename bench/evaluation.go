package main

import (
	"context"
	"time"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/models/likelihood"
	"github.com/deepbelief/deepbelief/units"
)

// withRBM times a use of an RBM that has had an epoch of training. Our time depends on
// how many of its units are on; the peers' does not.
func (in inputs) withRBM(use func(*models.RBM) error) (time.Duration, error) {
	rbm, err := models.NewRBM(units.Binary(784), units.Binary(500), 1)
	if err != nil {
		return 0, err
	}
	if _, err := in.contrast(in.images, rbm, 100, 1, 0.05); err != nil {
		return 0, err
	}
	start := time.Now()
	err = use(rbm)
	return time.Since(start), err
}

func sampling(in inputs) (time.Duration, error) {
	return in.withRBM(func(rbm *models.RBM) error {
		chain, err := rbm.NewChain(dense.Rows(in.images, 0, 100), models.Gibbs{})
		if err != nil {
			return err
		}
		return chain.Run(context.Background(), in.rows()/30)
	})
}

func ais(in inputs) (time.Duration, error) {
	return in.withRBM(func(rbm *models.RBM) error {
		// That many runs go each way.
		settings := likelihood.Settings{Method: likelihood.AIS, Runs: 64, Temperatures: in.rows() / 30}
		_, err := likelihood.LogZ(context.Background(), rbm, dense.Rows(in.images, 0, 1000), settings)
		return err
	})
}
