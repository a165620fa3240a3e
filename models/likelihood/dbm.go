package likelihood

import (
	"context"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/models"
)

// MeanFieldBound bounds a deep Boltzmann machine's likelihood by its mean field, given log Z. Any label is
// summed out. The result has no Importance.
func MeanFieldBound(ctx context.Context, dbm *models.DBM, rows *tensor.Dense, s Settings) (*Bounds, error) {
	if err := dbm.Validate(); err != nil {
		return nil, err
	}
	rows, err := models.CheckRows(rows, dbm.Inputs())
	if err != nil {
		return nil, err
	}
	states, err := dbm.EvenStates(ctx, rows)
	if err != nil {
		return nil, err
	}
	bounds := &Bounds{}
	bounds.Estimate, err = LogZ(ctx, dbm, states, s)
	if err != nil {
		return nil, err
	}
	bounds.Variational, err = dbm.ScoreContext(ctx, rows)
	for r, energy := range bounds.Variational {
		bounds.Variational[r] = -energy - bounds.LogZ
	}
	return bounds, err
}
