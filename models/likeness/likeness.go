// Package likeness compares a model's samples with real rows, in the three ways that are usual for genomes and
// protein families: by nearest neighbours, by pair correlations, and along principal components.
package likeness

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/pkg/errors"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/units"
)

// Pair holds some numbers of the real rows, and the same of the samples.
type Pair struct{ Real, Sampled []float64 }

// Comparison says how like real rows some samples are.
type Comparison struct {
	// RealAATS is the share of the real rows whose nearest neighbour is real, and SampledAATS the share of the
	// samples whose nearest is a sample. A tie counts as half. These are the two halves of the adversarial accuracy
	// (Yale and others, 2020). Both are 0.5 if the sets cannot be told apart, and lower if samples copy rows.
	RealAATS, SampledAATS float64
	// Covariances has those of pairs among the units that vary most, and PairCorrelation is Pearson's r of the two.
	Covariances     Pair
	PairCorrelation float64
	// Components has each row's place along the first principal components of all. ComponentDistance is the largest
	// Kolmogorov–Smirnov distance along any, and ChanceDistance about what two sets from one source would give.
	Components                        []Pair
	ComponentDistance, ChanceDistance float64

	rows int
}

// IsCopying reports whether the samples lie nearer the real rows than chance explains.
func (c *Comparison) IsCopying() bool {
	const leastShortfall, standardErrors = 0.05, 3
	shortfall := 0.5 - (c.RealAATS+c.SampledAATS)/2
	return shortfall > max(leastShortfall, standardErrors*0.5/math.Sqrt(float64(c.rows)))
}

// Compare takes two sets of the same number of rows of a side's states, without blanks.
func Compare(ctx context.Context, genuine, sampled *tensor.Dense, side units.Side) (*Comparison, error) {
	genuine, genuineErr := models.CheckRows(genuine, side)
	sampled, sampledErr := models.CheckRows(sampled, side)
	if err := cmp.Or(errors.Wrap(genuineErr, "real rows"), errors.Wrap(sampledErr, "samples")); err != nil {
		return nil, err
	}
	c := &Comparison{rows: genuine.Shape()[0]}
	if c.rows != sampled.Shape()[0] || c.rows < 2 {
		return nil, errors.Errorf("there are %d real rows and %d samples; want as many of each, and at least 2", c.rows, sampled.Shape()[0])
	}
	c.Covariances = covariances(genuine, sampled, side)
	c.PairCorrelation = stat.Correlation(c.Covariances.Real, c.Covariances.Sampled, nil)
	if math.IsNaN(c.PairCorrelation) {
		c.PairCorrelation = 0
	}
	c.compareComponents(genuine, sampled)
	return c, c.compareNeighbours(ctx, slices.Concat(rowsOf(genuine), rowsOf(sampled)))
}

func rowsOf(t *tensor.Dense) [][]float32 {
	return slices.Collect(slices.Chunk(t.Float32s(), t.Shape()[1]))
}

// compareNeighbours takes the real rows and then the samples.
func (c *Comparison) compareNeighbours(ctx context.Context, all [][]float32) error {
	const tile = 32 // rows that stay in the cache while the others pass them
	far := float32(math.Inf(1))
	own, other, squares := slices.Repeat([]float32{far}, len(all)), slices.Repeat([]float32{far}, len(all)), make([]float32, len(all))
	for i, row := range all {
		squares[i] = kernel.Dot(row, row)
	}
	for first := 0; first < len(all) && ctx.Err() == nil; first += tile {
		for j := first + 1; j < len(all); j++ {
			for i := first; i < min(first+tile, j); i++ {
				nearest := other
				if (i < c.rows) == (j < c.rows) {
					nearest = own
				}
				distance := squares[i] + squares[j] - 2*kernel.Dot(all[i], all[j])
				nearest[i], nearest[j] = min(nearest[i], distance), min(nearest[j], distance)
			}
		}
	}
	stays := make([]float64, len(all))
	for i := range all {
		stays[i] = float64(1+cmp.Compare(other[i], own[i])) / 2
	}
	c.RealAATS, c.SampledAATS = stat.Mean(stays[:c.rows], nil), stat.Mean(stays[c.rows:], nil)
	return errors.WithStack(ctx.Err())
}

// covariances leaves out two states of one categorical unit, which exclude each other in any model.
func covariances(genuine, sampled *tensor.Dense, side units.Side) (p Pair) {
	const mostUnits = 500
	columnsOf := func(rows *tensor.Dense) [][]float32 {
		columns := rowsOf(dense.Transposed(rows))
		for c, mean := range dense.ColumnMeans(rows) {
			kernel.Linear(columns[c], columns[c], 1, -mean)
		}
		return columns
	}
	realColumns, sampledColumns, count := columnsOf(genuine), columnsOf(sampled), float64(genuine.Shape()[0])
	variable, variances, varied := make([]int, side.Size()), make([]float32, side.Size()), make([]int, side.Size())
	for group, span := range side.Groups() {
		_, isCategorical := group.(units.Categorical)
		for unit := span.From; unit < span.To; unit++ {
			variable[unit], varied[unit] = unit, unit
			variances[unit] = kernel.Dot(realColumns[unit], realColumns[unit])
			if isCategorical {
				variable[unit] = span.From
			}
		}
	}
	slices.SortStableFunc(varied, func(a, b int) int { return cmp.Compare(variances[b], variances[a]) })
	for k, i := range varied[:min(len(varied), mostUnits)] {
		for _, j := range varied[:k] {
			if variable[i] != variable[j] {
				p.Real = append(p.Real, dense.Dot(realColumns[i], realColumns[j])/count)
				p.Sampled = append(p.Sampled, dense.Dot(sampledColumns[i], sampledColumns[j])/count)
			}
		}
	}
	return p
}
