package models

import (
	"cmp"
	"math"
	"slices"

	"github.com/pkg/errors"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/units"
)

// Ratings is an RBM for collaborative filtering. Each user is a case, with a Binomial unit for each item
// that they rated. The RBM learns what a baseline of user and item biases leaves: see [layers.Sparse].
//
// It keeps its training ratings, because a user's hidden units are inferred from them.
type Ratings struct {
	Users, Items []string
	// Low and High are the ends of the scale, and Mean the mean training rating.
	Low, High, Mean float64
	// Weights is items × hidden. ItemBias is the baseline's, on the scale of the ratings.
	Weights, HiddenBias, ItemBias *tensor.Dense
	// Rated has a row for each training rating, user by user: its item and its value. Counts has each user's number of them.
	Rated, Counts *tensor.Dense
	Info
}

// Profile is one user's ratings: pairs of an item's index and a value, one after another.
type Profile []float32

// trials makes a unit's variance about that of real ratings around their baseline, whatever the scale.
const trials = 6

// The baseline's biases are shrunk as if each user and item had this many more ratings at the mean.
const userShrinkage, itemShrinkage = 10, 5

// NewRatings fits the baseline to the ratings, and gives the RBM small random weights. Where a
// user rated an item more than once, the last counts.
func NewRatings(data *dataset.Ratings, hidden int, seed uint64) (*Ratings, error) {
	if data == nil || len(data.Entries) == 0 {
		return nil, errors.New("there are no ratings")
	}
	if err := CheckSize(len(data.Items), hidden); err != nil {
		return nil, err
	}
	r := &Ratings{
		Users: data.Users, Items: data.Items, Low: math.Inf(1), High: math.Inf(-1),
		Weights: randomWeights(len(data.Items), hidden, 0.01, seed), HiddenBias: dense.New(hidden), ItemBias: dense.New(len(data.Items)),
	}
	if err := r.keep(data); err != nil {
		return nil, err
	}
	if r.Low == r.High {
		return nil, errors.Errorf("every rating is %g, so there is nothing to learn", r.Low)
	}
	r.fitBaseline()
	return r, r.Validate()
}

// keep sorts the ratings into Rated and Counts.
func (r *Ratings) keep(data *dataset.Ratings) error {
	starts := make([]int, len(r.Users)+1)
	for i, e := range data.Entries {
		if e.User < 0 || int(e.User) >= len(r.Users) || e.Item < 0 || int(e.Item) >= len(r.Items) || dense.IsBlank(e.Value-e.Value) {
			return errors.Errorf("rating %d has no value, or an unlisted user or item", i+1)
		}
		starts[e.User+1]++
	}
	for u := range r.Users {
		starts[u+1] += starts[u]
	}
	byUser, next := make([]dataset.Rating, len(data.Entries)), slices.Clone(starts)
	for _, e := range slices.Backward(data.Entries) {
		byUser[next[e.User]] = e
		next[e.User]++
	}
	rated := make([]float32, 0, 2*len(byUser))
	r.Counts = dense.New(len(r.Users))
	for u := range r.Users {
		own := byUser[starts[u]:starts[u+1]]
		slices.SortStableFunc(own, func(a, b dataset.Rating) int { return cmp.Compare(a.Item, b.Item) })
		for _, e := range slices.CompactFunc(own, func(a, b dataset.Rating) bool { return a.Item == b.Item }) {
			rated, r.Counts.Float32s()[u] = append(rated, float32(e.Item), e.Value), r.Counts.Float32s()[u]+1
			r.Low, r.High, r.Mean = min(r.Low, float64(e.Value)), max(r.High, float64(e.Value)), r.Mean+float64(e.Value)
		}
	}
	r.Rated, r.Mean = dense.Wrap(rated, len(rated)/2, 2), r.Mean/float64(len(rated)/2)
	return nil
}

// Profiles returns each user's training ratings. They share the model's memory.
func (r *Ratings) Profiles() []Profile {
	profiles, rest := make([]Profile, len(r.Users)), r.Rated.Float32s()
	for u, count := range r.Counts.Float32s() {
		profiles[u], rest = rest[:2*int(count):2*int(count)], rest[2*int(count):]
	}
	return profiles
}

// fitBaseline alternates between the two sets of biases.
func (r *Ratings) fitBaseline() {
	profiles := r.Profiles()
	for range 15 {
		sums, counts := make([]float64, len(r.Items)), make([]float64, len(r.Items))
		for _, p := range profiles {
			level := r.level(p)
			for i := 0; i < len(p); i += 2 {
				sums[int(p[i])] += float64(p[i+1]) - level
				counts[int(p[i])]++
			}
		}
		for item, sum := range sums {
			r.ItemBias.Float32s()[item] = float32(sum / (counts[item] + itemShrinkage))
		}
	}
}

// level is the mean plus the user's bias.
func (r *Ratings) level(p Profile) float64 {
	sum, itemBias := 0.0, r.ItemBias.Float32s()
	for i := 0; i < len(p); i += 2 {
		sum += float64(p[i+1]-itemBias[int(p[i])]) - r.Mean
	}
	return r.Mean + sum/float64(len(p)/2+userShrinkage)
}

// fraction places a rating on the scale from 0 to 1.
func (r *Ratings) fraction(rating float64) float64 {
	return min(max((rating-r.Low)/(r.High-r.Low), 0), 1)
}

// Kind is "ratings".
func (r *Ratings) Kind() string { return "ratings" }

// Parameters returns weights and hidden_bias.
func (r *Ratings) Parameters() []Parameter {
	return []Parameter{{"weights", r.Weights}, {"hidden_bias", r.HiddenBias}}
}

// Constants implements WithConstants.
func (r *Ratings) Constants() []Parameter {
	return []Parameter{{"item_bias", r.ItemBias}, {"rated", r.Rated}, {"counts", r.Counts}}
}

// Architecture implements Model.
func (r *Ratings) Architecture() Architecture {
	return Architecture{
		Layers: []units.Side{{units.Binomial{Size: len(r.Items), Trials: trials}}, units.Binary(r.HiddenBias.Size())},
		Names:  r.Items, Users: r.Users, Scale: []float64{r.Low, r.High, r.Mean},
	}
}

func init() {
	Register("ratings", func(s Stored) (*Ratings, error) {
		if len(s.Scale) != 3 {
			return nil, errors.New("a ratings model needs the two ends of its scale, and its mean")
		}
		return &Ratings{
			Users: s.Users, Items: s.Names, Low: s.Scale[0], High: s.Scale[1], Mean: s.Scale[2],
			Weights: s.Tensors["weights"], HiddenBias: s.Tensors["hidden_bias"], ItemBias: s.Tensors["item_bias"],
			Rated: s.Tensors["rated"], Counts: s.Tensors["counts"],
		}, nil
	})
}

// Validate implements Model.
func (r *Ratings) Validate() error {
	if r.HiddenBias == nil || r.Rated == nil || !(r.Low < r.High && r.Low <= r.Mean && r.Mean <= r.High && r.High-r.Low < math.MaxFloat32) {
		return errors.New("a ratings model needs a hidden bias, its training ratings, and a mean within its scale")
	}
	hidden, total := r.HiddenBias.Size(), 0.0
	err := cmp.Or(CheckParameter("hidden_bias", r.HiddenBias, hidden), CheckParameter("weights", r.Weights, len(r.Items), hidden),
		CheckParameter("item_bias", r.ItemBias, len(r.Items)), CheckParameter("counts", r.Counts, len(r.Users)), CheckParameter("rated", r.Rated, r.Rated.Shape()[0], 2))
	if err != nil {
		return err
	}
	for _, count := range r.Counts.Float32s() {
		total += math.Ceil(math.Abs(float64(count)))
	}
	if total != float64(r.Rated.Shape()[0]) || slices.ContainsFunc(r.Counts.Float32s(), func(n float32) bool { return n < 0 || n != float32(int(n)) }) {
		return errors.New("the counts do not add up to the training ratings")
	}
	return r.check(r.Rated.Float32s())
}

func (r *Ratings) check(p Profile) error {
	for i := 0; i < len(p); i += 2 {
		if i+1 == len(p) || !(p[i] >= 0 && p[i] < float32(len(r.Items))) || dense.IsBlank(p[i+1]-p[i+1]) {
			return errors.Errorf("rating %d has no value, or an unlisted item", i/2+1)
		}
	}
	return nil
}
