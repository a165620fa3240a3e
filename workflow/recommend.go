package workflow

import (
	"context"

	"github.com/pkg/errors"
)

// Recommendation says whom to recommend to.
type Recommendation struct {
	User string `placeholder:"ID" help:"A user of the training data."`
	// Rated maps items to the ratings of a new user, or to more ratings by User.
	Rated map[string]float64 `kong:"-"`
	Count *int               `placeholder:"N" help:"Number of items (default: 10)."`
}

func (r Recommendation) count() int { return valueOr(r.Count, 10) }

// Check reports a setting that is out of range.
func (r Recommendation) Check() error {
	if r.User == "" && len(r.Rated) == 0 {
		return errors.New("name a user, or some items that one has rated")
	}
	return require(r.count() >= 1, "count", r.count(), "at least 1")
}

// Recommender is a model that can [Model.Recommend].
type Recommender interface {
	Recommend(ctx context.Context, r Recommendation) (*Table, error)
}

// Recommend ranks the items that a user has not rated, best first.
func (m *Model) Recommend(ctx context.Context, r Recommendation) (*Table, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	return ask(m, "recommend", func(recommender Recommender) (*Table, error) { return recommender.Recommend(ctx, r) })
}
