package trainers_test

import (
	"slices"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/oracle"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/trainers"
	"github.com/deepbelief/deepbelief/units"
)

// clipping bounds each element of the gradient before its inner solver sees it.
type clipping struct {
	inner gorgonia.Solver
	limit float32
}

func (c clipping) Step(model []gorgonia.ValueGrad) error {
	for _, parameter := range model {
		grad := oracle.Must(parameter.Grad()).(*tensor.Dense).Float32s()
		for i, x := range grad {
			grad[i] = min(max(x, -c.limit), c.limit)
		}
	}
	return c.inner.Step(model)
}

func TestAWrappingSolverIsObeyed(t *testing.T) {
	const steps = 4
	for _, limit := range []float32{0, 1e-3} {
		for _, inner := range []gorgonia.Solver{
			&trainers.Momentum{Tuning: trainers.Tuning{Rate: 1}},
			gorgonia.NewVanillaSolver(gorgonia.WithLearnRate(1)),
		} {
			rbm := oracle.Must(models.NewRBM(units.Binary(6), units.Binary(3), 1))
			before := slices.Clone(rbm.Weights.Float32s())
			trainer := trainers.Trainer{NewSolver: func() gorgonia.Solver { return clipping{inner, limit} }}
			settings := trainers.DefaultCD()
			settings.Epochs = steps
			oracle.OK(t, trainer.RBM(t.Context(), rbm, trainers.Data{Rows: oracle.Coins(1, 0.5, 20, 6)}, settings))
			oracle.Near(t, "weights", rbm.Weights.Float32s(), before, 1.001*steps*float64(limit))
			if limit > 0 && slices.Equal(rbm.Weights.Float32s(), before) {
				t.Error("the weights did not move")
			}
		}
	}
}
