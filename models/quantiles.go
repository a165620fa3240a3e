package models

import (
	"math"
	"slices"
)

// Quantiles are some scores at even steps through their order, from the least to the greatest.
type Quantiles []float64

// NewQuantiles keeps up to 201 of the scores.
func NewQuantiles(scores []float64) Quantiles {
	const most = 201
	sorted := slices.Sorted(slices.Values(scores))
	q := make(Quantiles, min(most, len(sorted)))
	for i := range q {
		q[i] = sorted[i*(len(sorted)-1)/max(len(q)-1, 1)]
	}
	return q
}

// Percentile is the percentage of the scores that were lower. It is NaN if there were none.
func (q Quantiles) Percentile(score float64) float64 {
	above, _ := slices.BinarySearch(q, score)
	switch {
	case len(q) == 0:
		return math.NaN()
	case above == 0:
		return 0
	case above == len(q):
		return 100
	}
	low, high := q[above-1], q[above]
	return 100 * (float64(above-1) + (score-low)/(high-low)) / float64(len(q)-1)
}
