package ranking

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/deepbelief/deepbelief/internal/kernel"
)

// Ranker is a model made ready for many questions, from any number of goroutines. An answer takes time in
// proportion to the links of the history, whatever the size of the catalogue.
type Ranker struct {
	model *Model
	// An item's sum is multiplied by its gain, and added to its prior. popular lists the most chosen first.
	gains, priors []float32
	popular       []Entry
	tallies       sync.Pool
}

// NewRanker prepares a valid model, which must not change while the ranker is in use.
func NewRanker(m *Model) *Ranker {
	r := &Ranker{model: m, gains: make([]float32, len(m.Shares))}
	for item, share := range m.Shares {
		r.popular = append(r.popular, Entry{Column: int32(item), Value: share})
		r.priors = append(r.priors, float32(m.Prior)*share)
	}
	slices.SortFunc(r.popular, bestFirst)
	for _, item := range r.popular {
		if item.Value > 0 {
			r.gains[item.Column] = float32(math.Pow(float64(item.Value/r.popular[0].Value), -m.Damping))
		}
	}
	r.tallies.New = func() any { return r.newTally() }
	return r
}

// tally is the memory of one answer. Between answers its items are all zeros.
type tally struct {
	items   []itemTally
	touched []int32
	best    best
}

type itemTally struct {
	sum float32
	// listed marks an item that is in touched.
	listed bool
}

func (r *Ranker) newTally() *tally {
	return &tally{items: make([]itemTally, len(r.gains)), touched: make([]int32, len(r.gains)+1)}
}

// Top returns up to count of the items that are not in the history, with their scores, best first.
func (r *Ranker) Top(history []Entry, count int) []Entry {
	t := r.tallies.Get().(*tally)
	defer r.tallies.Put(t)
	return slices.Clone(r.top(t, history, count))
}

// TopOfEach is Top for each row of histories, on that many threads; 0 means every core.
func (r *Ranker) TopOfEach(ctx context.Context, histories *Sparse, count, threads int) ([][]Entry, error) {
	lists := make([][]Entry, histories.Rows())
	err := eachRow(ctx, kernel.NewMachine(threads), len(lists), r.newTally, func(t *tally, user int) {
		lists[user] = slices.Clone(r.top(t, histories.Row(user), count))
	})
	return lists, err
}

// Scores returns the score of each of some items, whether or not it is in the history.
func (r *Ranker) Scores(history []Entry, items []int32) []float32 {
	t := r.tallies.Get().(*tally)
	defer r.tallies.Put(t)
	_, touched := t.add(r.model, history)
	scores := make([]float32, len(items))
	for i, item := range items {
		scores[i] = r.score(t, item)
	}
	t.clear(touched)
	return scores
}

func (r *Ranker) score(t *tally, item int32) float32 {
	return t.items[item].sum*r.gains[item] + r.priors[item]
}

func (t *tally) clear(touched []int32) {
	for _, item := range touched {
		t.items[item] = itemTally{}
	}
}

func (r *Ranker) top(t *tally, history []Entry, count int) []Entry {
	count = min(count, len(r.gains))
	if count < 1 {
		return nil
	}
	own, touched := t.add(r.model, history)
	t.best.reset(count)
	// The most popular items that no link reached stand for all the others.
	unreached := 0
	for _, item := range r.popular {
		if unreached == count {
			break
		}
		if !t.items[item.Column].listed {
			t.best.offer(Entry{Column: item.Column, Value: r.priors[item.Column]})
			unreached++
		}
	}
	for _, item := range touched[own:] {
		t.best.offer(Entry{Column: item, Value: r.score(t, item)})
	}
	t.clear(touched)
	return t.best.sorted()
}

// add sums the weights from a history. It returns the items that it touched, of which the first own are the history's.
func (t *tally) add(m *Model, history []Entry) (own int, touched []int32) {
	items, touched, found := t.items, t.touched, 0
	for _, e := range history {
		touched[found] = e.Column
		found += oneIf(!items[e.Column].listed)
		items[e.Column].listed = true
	}
	own = found
	for _, e := range history {
		strength := m.Strength(e.Value)
		if strength == 0 {
			continue
		}
		for _, link := range m.Weights.Row(int(e.Column)) {
			item := &items[link.Column]
			touched[found] = link.Column
			found += oneIf(!item.listed)
			item.sum += strength * link.Value
			item.listed = true
		}
	}
	return own, touched[:found]
}
