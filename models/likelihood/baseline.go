package likelihood

import (
	"math"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/units"
)

// Baseline is the mean log-likelihood of rows under independent units fitted to those same rows.
// A model that does no better has learned nothing of how units go together.
func Baseline(rows *tensor.Dense, side units.Side) (float64, error) {
	rows, err := models.CheckPartialRows(rows, side)
	if err != nil {
		return 0, err
	}
	total, means := 0.0, dense.ColumnMeans(rows)
	input, m := independent(side, rows).Float32s(), dense.View(rows)
	for group, span := range side.Groups() {
		// Independent units are taken a unit at a time, so that a blank costs only its own.
		part := group
		if one, err := (units.Side{group}).Select(append([]bool{true}, make([]bool, span.To-span.From-1)...)); err == nil {
			part = one[0]
		}
		for from := span.From; from < span.To; from += part.Spec().Size {
			total += partBaseline(part, m, units.Span{From: from, To: from + part.Spec().Size}, input, means)
		}
	}
	return total / float64(m.Rows), nil
}

func partBaseline(part units.Group, m kernel.Matrix, span units.Span, input, means []float32) (total float64) {
	var known, squares float64
	for r := range m.Rows {
		if state := span.Of(dense.Row(m, r)); !dense.IsBlank(state[0]) {
			known, squares = known+1, squares+math.Pow(float64(state[0]-means[span.From]), 2)
			total += part.LogBase(state) + dense.Dot(state, span.Of(input))
		}
	}
	// A fair baseline fits a Gaussian's variance too.
	switch part.(type) {
	case units.Gaussian, units.LearnedGaussian:
		if squares > 0 {
			return -known / 2 * (1 + math.Log(2*math.Pi*squares/known))
		}
	}
	return total - known*part.LogPartition(span.Of(input))
}
