package tabular

import (
	"context"
	"math"
	"slices"

	"github.com/deepbelief/deepbelief/internal/dense"
)

// Couplings returns a symmetric matrix, by rows, of how strongly each two columns are tied: the mutual information
// of their states under the model, in nats, with no other column known. Its diagonal is 0.
func (m *Model) Couplings(ctx context.Context) ([]float64, error) {
	n := m.Width()
	couplings := make([]float64, n*n)
	for given := range n {
		information, err := m.informationOf(ctx, given)
		if err != nil {
			return nil, err
		}
		for c, nats := range information {
			couplings[given*n+c] += nats / 2
			couplings[c*n+given] += nats / 2
		}
	}
	return couplings, nil
}

// informationOf clamps one column to each of its states in turn. What it tells of another column is the entropy
// of that one's mean distribution, less the mean of its entropy.
func (m *Model) informationOf(ctx context.Context, given int) ([]float64, error) {
	states := m.Column(given).States
	cells := Blanks(len(states), m.Width())
	for k, s := range states {
		cells[given][k] = s.centre()
	}
	others := slices.Delete(dense.Indices(m.Width()), given, given+1)
	information, means := make([]float64, m.Width()), make([]float32, m.states)
	err := m.Predict(ctx, cells, others, func(k, c int, d *Distribution) {
		information[c] -= states[k].Share * entropy(d.Probabilities)
		mean := d.code.stateRange(means)
		for i, p := range d.Probabilities {
			mean[i] += float32(states[k].Share) * p
		}
	})
	for _, c := range others {
		information[c] = max(0, information[c]+entropy(m.codings[c].stateRange(means)))
	}
	return information, err
}

func entropy(probabilities []float32) (nats float64) {
	for _, p := range probabilities {
		if p > 0 {
			nats -= float64(p) * math.Log(float64(p))
		}
	}
	return nats
}
