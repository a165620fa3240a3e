package models

import (
	"math"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/units"
)

// CheckNormalisable refuses unbounded units on both sides that drive each other without bound. Such an RBM
// has features, but no distribution: its chains run away.
func (r *RBM) CheckNormalisable() error {
	if r.Visible.IsDiscrete() || r.Hidden.IsDiscrete() {
		return nil
	}
	// Rectified units may run away in one direction and not in its opposite.
	for _, sign := range []float32{1, -1} {
		strength := r.couplingStrength(sign)
		if strength >= 1 {
			return errors.Errorf("the model cannot be normalised: its unbounded units are coupled "+
				"with strength %.3g, which must be under 1; train it with the method pcd", strength)
		}
	}
	return nil
}

// couplingStrength is how much each side's mean amplifies a huge state of the other, by power iteration. Between
// Gaussian units it is the largest singular value of the weights times both σs. Bounded units add nothing.
func (r *RBM) couplingStrength(sign float32) float64 {
	const huge, rounds = 1e9, 200
	weights := dense.View(r.Weights)
	visible, hidden := make([]float32, weights.Rows), make([]float32, weights.Cols)
	units.NewNoise(0, 0, 0).Normal(hidden)
	kernel.Scale(hidden, hidden, sign)
	length := math.Sqrt(dense.Dot(hidden, hidden))
	for range rounds {
		kernel.Scale(hidden, hidden, float32(huge/length))
		for i := range visible {
			visible[i] = kernel.Dot(dense.Row(weights, i), hidden)
		}
		r.Visible.Mean(visible, visible)
		clear(hidden)
		for i, v := range visible {
			kernel.AddScaled(hidden, dense.Row(weights, i), v)
		}
		r.Hidden.Mean(hidden, hidden)
		length = math.Sqrt(dense.Dot(hidden, hidden))
		if !(length > math.Sqrt(huge)) {
			return 0
		}
	}
	return math.Sqrt(length / huge)
}
