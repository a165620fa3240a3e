package trainers

import (
	"cmp"
	"context"
	"hash/crc32"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/ops"
)

// SparseCD holds the settings for ratings or documents.
type SparseCD struct {
	CD
	Hidden int `json:"hidden"`
}

// Validate reports the first setting that is out of range.
func (c SparseCD) Validate() error { return cmp.Or(c.CD.Validate(), atLeast("hidden", c.Hidden, 1)) }

// sparseContrast is contrastive training with metrics of its own.
type sparseContrast struct {
	SparseCD
	infer   func(b *graph.Builder, in Inputs) Positive
	measure func(s *Stage) (Metrics, error)
}

func (c sparseContrast) Prepare(s *Stage) error {
	s.Measure = func() (Metrics, error) { return c.measure(s) }
	return Contrast{CD: c.CD, Infer: c.infer}.Prepare(s)
}

// DefaultRatings returns settings that suit that many users, items and ratings.
func DefaultRatings(users, items, ratings int) SparseCD {
	users, ratings = max(users, 1), max(ratings, 1)
	// A step updates every item's weights. With at least as many ratings in a batch, that costs no more than they do.
	batch := min(users, max(100, int(float64(users)*float64(items)/float64(ratings))))
	// The decay is a normal prior on the weights, whose pull on a mean over users falls as they grow in number.
	const priorPrecision = 60
	steps := (users + batch - 1) / batch
	schedule := Schedule{
		Epochs: max(5, 300/steps), Batch: batch, Rate: 0.1, Decay: 1, Momentum: 0.9, WeightDecay: min(0.1, priorPrecision/float64(users)),
	}
	return SparseCD{Hidden: 100, CD: CD{Schedule: schedule, Method: Contrastive, Steps: 1, SparsityCost: 1}}
}

// Ratings trains an RBM for collaborative filtering. Validation holds out single ratings, not users.
// After an error in training it returns the model so far as well.
func (t *Trainer) Ratings(ctx context.Context, data *dataset.Ratings, c SparseCD) (*models.Ratings, error) {
	if err := cmp.Or(c.Validate(), t.Validate(), Require(data != nil && len(data.Entries) > 0, "the number of ratings", 0, "at least 1")); err != nil {
		return nil, err
	}
	train, held := data, (*dataset.Ratings)(nil)
	if t.Validation > 0 {
		kept, heldOut, err := RandomSplit(len(data.Entries), t.Validation, t.Seed)
		if err != nil {
			return nil, err
		}
		train, held = subset(data, kept), subset(data, heldOut)
	}
	model, err := models.NewRatings(train, c.Hidden, t.WeightSeed())
	if err != nil {
		return nil, err
	}
	infer := func(b *graph.Builder, in Inputs) Positive {
		machine := model.Layer(b, entriesOf(in))
		return Positive{Machine: machine, State: machine.Infer(in.Rows), PerCase: true, AlwaysSample: true}
	}
	samples := map[string]*dataset.Ratings{"": subset(train, sampleOf(len(train.Entries), monitoredRows)), ValidationPrefix: held}
	measure := func(*Stage) (Metrics, error) {
		metrics := Metrics{}
		for prefix, sample := range samples {
			if sample == nil {
				continue
			}
			forecast, err := model.Predict(sample)
			if err != nil {
				return nil, err
			}
			metrics[prefix+"rmse"], metrics[prefix+"baseline_rmse"] = forecast.RMSE(sample)
		}
		return metrics, nil
	}
	return model, t.Run(ctx, model, profiles{model, model.Profiles()}, Named("ratings", sparseContrast{c, infer, measure}))
}

// subset keeps the listed entries.
func subset(data *dataset.Ratings, entries []int) *dataset.Ratings {
	return &dataset.Ratings{Users: data.Users, Items: data.Items, Entries: pick(data.Entries, entries)}
}

// profiles is a source whose cases are users.
type profiles struct {
	model *models.Ratings
	all   []models.Profile
}

func (p profiles) Len() int       { return len(p.all) }
func (p profiles) Blanks() Blanks { return Blanks{} }

// Split holds out no users, because single ratings were held out already.
func (p profiles) Split(float64, uint64) (train, held []int, err error) {
	return counting(len(p.all)), nil, nil
}

func (p profiles) Read(_ *ops.Engine, users []int, batch *Batch) error {
	var earlier []*tensor.Dense
	if batch.Rows != nil {
		earlier = entriesOf(*batch)
	}
	parts := p.model.Batch(pick(p.all, users), nil, earlier)
	*batch = Batch{Rows: parts[0], Extra: map[string]*tensor.Dense{"items": parts[1], "baseline": parts[2], "counts": parts[3]}}
	return nil
}

// entriesOf lists a batch's parts in the order of [models.Ratings.Batch].
func entriesOf[T any](batch Fields[T]) []*T {
	return []*T{batch.Rows, batch.Extra["items"], batch.Extra["baseline"], batch.Extra["counts"]}
}

func (p profiles) Checksum() (uint32, error) {
	return crc32.Update(crc32.ChecksumIEEE(p.model.Rated.Raw), crc32.IEEETable, p.model.Counts.Raw), nil
}
