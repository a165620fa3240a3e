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
	// FreeEnergy is in nats, and higher for a stranger row.
	FreeEnergy float64
	// Percentile is the percentage of the training rows that are less strange, or NaN before [Model.Calibrate].
	Percentile float64
	// Blame lists the columns that add most to the free energy, worst first. It omits any that adds about what is usual.
	Blame []int

	excess []float64 // of each column in Blame
}

// notable is the least excess, in nats, for which a column is blamed.
const notable = 1

func (s *Strangeness) blame(column int, excess float64) {
	at := sort.Search(len(s.excess), func(i int) bool { return s.excess[i] < excess })
	if excess < notable || at == Blamed {
		return
	}
	s.Blame = slices.Insert(s.Blame, at, column)[:min(len(s.Blame)+1, Blamed)]
	s.excess = slices.Insert(s.excess, at, excess)[:len(s.Blame)]
}

// Score finds each row's strangeness. Each cell adds its rarity in its own column, and its clash with the rest of the row.
// A blank adds what it is expected to, given the rest.
func (m *Model) Score(ctx context.Context, cells Cells) ([]Strangeness, error) {
	rarities := make([]rarity, m.Width())
	for c, code := range m.codings {
		rarities[c] = newRarity(code)
	}
	scores := make([]Strangeness, cells.Rows())
	err := m.eachGivenRest(ctx, cells, func(r, c int, d *Distribution) {
		value := cells[c][r]
		if math.IsNaN(value) {
			scores[r].FreeEnergy += rarities[c].expected(d.Probabilities) + d.expectedClash(rarities[c].logShares)
			return
		}
		energy := rarities[c].of(value) + d.clash(value, rarities[c].logShares)
		scores[r].FreeEnergy += energy
		scores[r].blame(c, energy-rarities[c].usual)
	})
	if err != nil {
		return nil, err
	}
	for r := range scores {
		scores[r].Percentile, scores[r].excess = models.Quantiles(m.Scores).Percentile(scores[r].FreeEnergy), nil
	}
	return scores, nil
}

// clash is how much less likely the rest of the row makes a value, in nats. It is 0 for one that the rest makes likelier:
// a rare kind of row agrees with itself, and that should not excuse its rarity.
func (d *Distribution) clash(value float64, logShares []float64) float64 {
	if d.code.Wild(value) {
		return 0
	}
	k := d.code.StateOf(value)
	return max(0, logShares[k]-d.logProbability(k)-d.logWithin(k, value))
}

// expectedClash is its mean over the states.
func (d *Distribution) expectedClash(logShares []float64) (sum float64) {
	for k, p := range d.Probabilities {
		if p < d.code.shares[k] {
			sum += float64(p) * (logShares[k] - d.logProbability(k))
		}
	}
	return sum
}

// blur is the scale of the blurring, in standard deviations.
const blur = 0.15

// rarity is the negative log probability of a column's values, with no regard to the other columns. Numbers are
// blurred first. So a spike and a bin are measured alike, and rarity keeps growing beyond the training range.
type rarity struct {
	code                *coding
	logShares, ofStates []float64
	usual               float64
}

func newRarity(code *coding) rarity {
	r := rarity{code: code}
	for _, s := range code.States {
		r.logShares = append(r.logShares, math.Log(s.Share))
		r.ofStates = append(r.ofStates, r.of(s.centre()))
	}
	r.usual = r.expected(code.shares)
	return r
}

func (r rarity) expected(probabilities []float32) (sum float64) {
	for k, p := range probabilities {
		sum += float64(p) * r.ofStates[k]
	}
	return sum
}

func (r rarity) of(value float64) float64 {
	// unheardOf is added for a category that was never seen, and for a wild value.
	const unheardOf = 20
	code := r.code
	if !code.Ordered {
		if code.Outside(value) {
			return unheardOf - slices.Min(r.logShares)
		}
		return -math.Log(code.States[int(value)].Share)
	}
	near := 0.0
	for _, s := range code.States {
		distance := max(s.Low-value, value-s.High, 0) / (blur * code.deviation)
		kernel := 1 / (1 + distance*distance/3)
		near += s.Share * kernel * kernel
	}
	energy := -math.Log(max(near, math.SmallestNonzeroFloat64))
	if code.Wild(value) || len(code.States) == 1 && code.Outside(value) {
		energy += unheardOf
	}
	return energy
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
