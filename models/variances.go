package models

import (
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/units"
)

// MeanVariances is each unit's variance given its input, averaged over the rows of inputs. A unit's variance is the
// slope of its mean, so a central difference serves any kind.
func MeanVariances(side units.Side, inputs *tensor.Dense) []float32 {
	const step = 0.05
	matrix := dense.View(inputs)
	variances, means := make([]float32, matrix.Cols), make([]float32, matrix.Cols)
	for r := range matrix.Rows {
		for _, sign := range []float32{1, -1} {
			kernel.Linear(means, dense.Row(matrix, r), 1, sign*step)
			side.Mean(means, means)
			kernel.AddScaled(variances, means, sign/(2*step*float32(matrix.Rows)))
		}
	}
	for j, variance := range variances {
		variances[j] = max(variance, 0)
	}
	return variances
}
