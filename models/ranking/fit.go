package ranking

import (
	"context"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/internal/kernel"
)

// DefaultLinks is the most links that leave an item, unless Settings says otherwise.
const DefaultLinks = 100

// MaxLinks is the most that Settings may say.
const MaxLinks = 10_000

// Settings holds all that decides a fit.
type Settings struct {
	// Links is the most links that leave an item. Time and the model's size grow in proportion.
	Links int `json:"links"`
	// Penalty is the strength of the ridge penalty. Useful values are from 0.01 to 10.
	Penalty float64 `json:"penalty"`
	// Negative lets weights fall below 0, so that one item can speak against another.
	Negative bool `json:"negative"`
	Scoring
}

// leastPrior is enough to order the items that no link reaches.
const leastPrior = 1e-3

// DefaultSettings is where [Choose] starts.
func DefaultSettings() Settings {
	return Settings{Links: DefaultLinks, Penalty: 1.5, Scoring: Scoring{Slope: 0.15, Damping: 0.05, Prior: leastPrior}}
}

// Validate reports the first setting that is out of range.
func (s Settings) Validate() error {
	if s.Links < 1 || s.Links > MaxLinks {
		return errors.Errorf("links is %d; it must be from 1 to %d", s.Links, MaxLinks)
	}
	if !(s.Penalty > 0 && s.Penalty <= 1e6) {
		return errors.Errorf("penalty is %g; it must be above 0, and at most 1e6", s.Penalty)
	}
	return s.checkRanges()
}

// Fit learns a model from histories, which are users × items and hold no item twice in a row.
// It runs on that many threads; 0 means every core.
func Fit(ctx context.Context, histories *Sparse, s Settings, threads int) (*Model, error) {
	if err := check(histories, s); err != nil {
		return nil, err
	}
	f, err := newFitter(ctx, kernel.NewMachine(threads), histories, s)
	if err != nil {
		return nil, err
	}
	return f.fit(ctx, s)
}

// mostLinks bounds the links of a whole model, each of which takes about 40 bytes while it is fitted.
const mostLinks = 1 << 28

func check(histories *Sparse, s Settings) error {
	if err := s.Validate(); err != nil {
		return err
	}
	linkable := min(histories.Columns, len(histories.Entries)/LeastUsers)
	if float64(linkable)*float64(min(s.Links, linkable)) > mostLinks {
		return errors.Errorf("%d links from each of %d items are past the limit of %d; ask for fewer links",
			s.Links, linkable, mostLinks)
	}
	return errors.Wrap(histories.Validate(), "the histories")
}

// fitter fits models that share their Links and Slope.
type fitter struct {
	*regression
	shares []float32
}

func newFitter(ctx context.Context, m *kernel.Machine, histories *Sparse, s Settings) (*fitter, error) {
	strengths := histories.mapped(func(_ int, liking float32) float32 { return s.Strength(liking) })
	r, err := newRegression(ctx, m, strengths, s.Links)
	if err != nil {
		return nil, err
	}
	f := &fitter{regression: r, shares: make([]float32, histories.Columns)}
	for _, e := range histories.Entries {
		if e.Value > Rejected {
			f.shares[e.Column]++
		}
	}
	for item := range f.shares {
		f.shares[item] /= float32(max(histories.Rows(), 1))
	}
	return f, nil
}

func (f *fitter) fit(ctx context.Context, s Settings) (*Model, error) {
	weights, err := f.solve(ctx, s.Penalty, s.Negative)
	if err != nil {
		return nil, err
	}
	return &Model{Weights: weights, Shares: f.shares, Scoring: s.Scoring}, nil
}
