package workflow

import (
	"context"
	"slices"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/trainers"
)

// Ratings is the design of an RBM on rows of user, item and rating.
type Ratings struct {
	SparseCD `set:"hidden=100" set:"epochs=5, or enough for 300 steps" set:"batch=100 or more" set:"rate=0.1" set:"weight_decay=60/users, at most 0.1"`
}

// Check implements Design.
func (r Ratings) Check() error { return r.over(trainers.DefaultRatings(1, 1, 1)).Validate() }

// Plan implements Design.
func (r Ratings) Plan(ctx context.Context, data Data) (*Plan, error) {
	ratings, err := data.Ratings(ctx, false)
	if err != nil {
		return nil, err
	}
	users, items, count := len(ratings.Users), len(ratings.Items), len(ratings.Entries)
	Inform(ctx, "%s: %d ratings by %d users of %d items", data.Path, count, users, items)
	settings := r.over(trainers.DefaultRatings(users, items, count))
	train := func(ctx context.Context, t *trainers.Trainer) (models.Model, error) {
		return t.Ratings(ctx, ratings, settings)
	}
	return &Plan{Train: train}, nil
}

func init() {
	Register(func(m *models.Ratings) any { return recommender{m} })
}

// recommender is the adapter of a ratings model.
type recommender struct{ model *models.Ratings }

func (r recommender) forecast(ctx context.Context, data Data, optional bool) (*dataset.Ratings, *models.Forecast, error) {
	pairs, err := data.Ratings(ctx, optional)
	if err != nil {
		return nil, nil, err
	}
	forecast, err := r.model.Predict(pairs)
	if err != nil {
		return nil, nil, err
	}
	if forecast.UnseenUsers+forecast.UnseenItems > 0 {
		Warn(ctx, "%s: %d rows have a user that the model has not seen, and %d an item; their answers rest on what is known",
			data.Path, forecast.UnseenUsers, forecast.UnseenItems)
	}
	return pairs, forecast, nil
}

func (r recommender) Predict(ctx context.Context, data Data, p Prediction) (*Table, error) {
	if len(p.Columns) > 0 {
		return nil, unable(r.model, "predict a named column")
	}
	pairs, forecast, err := r.forecast(ctx, data, true)
	if err != nil {
		return nil, err
	}
	users := TextColumn{Key: "users", Name: "user"}
	items := TextColumn{Key: "items", Name: "item"}
	for i, entry := range pairs.Entries {
		users.Cells = append(users.Cells, pairs.Users[entry.User])
		items.Cells = append(items.Cells, pairs.Items[entry.Item])
		forecast.Ratings[i] = shortened(forecast.Ratings[i])
	}
	return Vector("predictions", "rating", forecast.Ratings, users, items), nil
}

func (r recommender) Evaluate(ctx context.Context, data Data, settings Evaluation) (s Summary, err error) {
	if err := onDataAlone(r.model, data, settings); err != nil {
		return s, err
	}
	truth, forecast, err := r.forecast(ctx, data, false)
	if err != nil {
		return s, err
	}
	rmse, baseline := forecast.RMSE(truth)
	s.AddFact("rows", len(truth.Entries))
	s.AddFact("unseen_users", forecast.UnseenUsers)
	s.AddFact("unseen_items", forecast.UnseenItems)
	s.AddFigure(Figure{
		Name: "rmse", Value: rmse, Unit: "on the scale of the ratings", Better: Lower,
		Baseline: &Baseline{Rule: "user and item biases", Value: baseline},
	})
	return s, nil
}

func (r recommender) Recommend(ctx context.Context, to Recommendation) (*Table, error) {
	if len(to.Rated) == 0 && !slices.Contains(r.model.Users, to.User) {
		Warn(ctx, "the model has not seen user %q, so these suit an average user; some rated items would tell it more", to.User)
	}
	ranked, err := r.model.Recommend(to.User, to.Rated)
	if err != nil {
		return nil, err
	}
	if len(ranked) == 0 {
		return nil, errors.New("the user has rated every item")
	}
	items := TextColumn{Key: "items", Name: "item"}
	var ratings []float64
	for _, next := range ranked[:min(to.count(), len(ranked))] {
		items.Cells = append(items.Cells, next.Item)
		ratings = append(ratings, shortened(next.Rating))
	}
	return Vector("ratings", "rating", ratings, items), nil
}

func (r recommender) Describe() (s Summary) {
	s.AddFact("users", len(r.model.Users))
	s.AddFact("items", len(r.model.Items))
	s.AddFact("ratings", r.model.Rated.Shape()[0])
	s.AddFact("scale", [2]float64{r.model.Low, r.model.High})
	return s
}
