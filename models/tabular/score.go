package tabular

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/deepbelief/deepbelief/models"
)

// Blamed is the most columns that a [Strangeness] names.
const Blamed = 3

// Strangeness says how unlike the training rows a row is.
type Strangeness struct {
	// FreeEnergy is higher for a stranger row.
	FreeEnergy float64
	// Percentile is the percentage of the training rows that are less strange, or NaN before [Model.Calibrate].
	Percentile float64
	// Blame lists the columns that add most to the free energy, worst first. It omits any that adds about what is usual.
	Blame []int

	excess []float64 // of each column in Blame
}

// notable is the least excess for which a column is blamed.
const notable = 1

func (s *Strangeness) blame(column int, excess float64) {
	at := sort.Search(len(s.excess), func(i int) bool { return s.excess[i] < excess })
	if excess < notable || at == Blamed {
		return
	}
	s.Blame = slices.Insert(s.Blame, at, column)[:min(len(s.Blame)+1, Blamed)]
	s.excess = slices.Insert(s.excess, at, excess)[:len(s.Blame)]
}

// Score finds each row's strangeness. Each cell adds its rarity within its column, and its rarity given the rest of the
// row. A blank adds what it is expected to, given the rest.
func (m *Model) Score(ctx context.Context, cells Cells) ([]Strangeness, error) {
	scores := make([]Strangeness, cells.Rows())
	err := m.eachGivenRest(ctx, cells, func(r, c int, d *Distribution) {
		value, rarities := cells[c][r], d.code.rarities()
		if math.IsNaN(value) {
			scores[r].FreeEnergy += rarities.expected(d)
			return
		}
		energy := rarities.energy(value, d)
		scores[r].FreeEnergy += energy
		scores[r].blame(c, energy-rarities.usual)
	})
	if err != nil {
		return nil, err
	}
	for r := range scores {
		scores[r].Percentile, scores[r].excess = models.Quantiles(m.Scores).Percentile(scores[r].FreeEnergy), nil
	}
	return scores, nil
}

// Calibrate finishes a trained model. It keeps the quantiles of some training rows' scores, so that later scores get a
// percentile, and makes samples have the training rows' shares of each state.
func (m *Model) Calibrate(ctx context.Context, cells Cells) error {
	// A sample costs the square of the columns, and a few would add more error than they remove.
	const budget, fewestSamples, mostSamples = 2_000_000, 400, 4000
	m.Drift = nil
	if samples := min(budget/m.Width()/m.Width(), mostSamples); samples >= fewestSamples {
		if err := m.correctDrift(ctx, samples); err != nil {
			return err
		}
	}
	scores, err := m.Score(ctx, cells)
	if err != nil {
		return err
	}
	energies := make([]float64, len(scores))
	for r, s := range scores {
		energies[r] = s.FreeEnergy
	}
	m.Scores = models.NewQuantiles(energies)
	return nil
}
