package models

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/graph"
)

// Forecast is the expected rating for each of some pairs of a user and an item, by the RBM and by its baseline.
type Forecast struct {
	Ratings, Baseline []float64
	// UnseenUsers and UnseenItems count the pairs with a user, or an item, that training did not have.
	// Such a user is taken to be average, and such an item gets the user's usual rating.
	UnseenUsers, UnseenItems int
}

func indexOf(names []string) map[string]int {
	index := make(map[string]int, len(names))
	for i, name := range names {
		index[name] = i
	}
	return index
}

// Predict forecasts each entry of pairs. It reads only their users and items, never their values.
func (r *Ratings) Predict(pairs *dataset.Ratings) (*Forecast, error) {
	users, items, known := indexOf(r.Users), indexOf(r.Items), r.Profiles()
	profiles, levels := make([]Profile, len(pairs.Users)), make([]float64, len(pairs.Users))
	for u, name := range pairs.Users {
		if at, ok := users[name]; ok {
			profiles[u] = known[at]
		}
		levels[u] = r.level(profiles[u])
	}
	f := &Forecast{Ratings: make([]float64, len(pairs.Entries)), Baseline: make([]float64, len(pairs.Entries))}
	asked, places := make([]Profile, len(profiles)), make([][]int, len(profiles))
	for i, e := range pairs.Entries {
		if e.User < 0 || int(e.User) >= len(pairs.Users) || e.Item < 0 || int(e.Item) >= len(pairs.Items) {
			return nil, errors.Errorf("pair %d has an unlisted user or item", i+1)
		}
		if len(profiles[e.User]) == 0 {
			f.UnseenUsers++
		}
		baseline := levels[e.User]
		if item, ok := items[pairs.Items[e.Item]]; ok {
			baseline += float64(r.ItemBias.Float32s()[item])
			asked[e.User], places[e.User] = append(asked[e.User], float32(item), 0), append(places[e.User], i)
		} else {
			f.UnseenItems++
		}
		f.Baseline[i] = min(max(baseline, r.Low), r.High)
		f.Ratings[i] = f.Baseline[i]
	}
	for u := range profiles {
		if asked[u] == nil {
			profiles[u] = nil // nothing needs this user's hidden units
		}
	}
	expected, err := r.expect(profiles, asked)
	for i, place := range slices.Concat(places...)[:len(expected)] {
		f.Ratings[place] = expected[i]
	}
	return f, err
}

// expect makes one mean-field pass, from each profile to the items asked for that user.
func (r *Ratings) expect(profiles, asked []Profile) (expected []float64, err error) {
	program, err := graph.NewFrozenProgram(0, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		return gorgonia.Nodes{r.Layer(b, in[4:]).VisibleGiven(r.Layer(b, in).HiddenGiven(in[0]).Mean).Mean}
	})
	if err != nil {
		return nil, err
	}
	const together = 256
	for from := 0; from < len(profiles); from += together {
		to := min(from+together, len(profiles))
		out, err := program.Run(append(r.Batch(profiles[from:to], nil, nil), r.Batch(profiles[from:to], asked[from:to], nil)...)...)
		if err != nil {
			return nil, err
		}
		for _, mean := range out[0].Float32s()[:len(slices.Concat(asked[from:to]...))/2] {
			expected = append(expected, r.Low+(r.High-r.Low)*float64(mean)/trials)
		}
	}
	return expected, nil
}

// RMSE is the root mean square error of the forecast, and of its baseline, against the values of the pairs
// that it was made for. Both are NaN for any other number of pairs.
func (f *Forecast) RMSE(truth *dataset.Ratings) (model, baseline float64) {
	if len(truth.Entries) != len(f.Ratings) {
		return math.NaN(), math.NaN()
	}
	for i, e := range truth.Entries {
		model, baseline = model+math.Pow(f.Ratings[i]-float64(e.Value), 2), baseline+math.Pow(f.Baseline[i]-float64(e.Value), 2)
	}
	n := float64(len(truth.Entries))
	return math.Sqrt(model / n), math.Sqrt(baseline / n)
}

// Recommendation is an item, and the rating that a user is expected to give it.
type Recommendation struct {
	Item   string
	Rating float64
}

// Recommend ranks the items that a user has not rated, best first. It knows the user by their training
// ratings, if they have any, and by more, which maps items to ratings and overrides those.
func (r *Ratings) Recommend(user string, more map[string]float64) ([]Recommendation, error) {
	rated, items := map[int]float32{}, indexOf(r.Items)
	if u := slices.Index(r.Users, user); u >= 0 {
		for pair := range slices.Chunk(r.Profiles()[u], 2) {
			rated[int(pair[0])] = pair[1]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(more)) {
		item, ok := items[name]
		if !ok {
			return nil, errors.Errorf("the model has no item %.40q", name)
		}
		if rated[item] = float32(more[name]); !(float64(rated[item]) >= r.Low && float64(rated[item]) <= r.High) {
			return nil, errors.Errorf("the rating %g for %.40q is outside the scale, %g to %g", more[name], name, r.Low, r.High)
		}
	}
	var profile, asked Profile
	for item := range r.Items {
		if value, ok := rated[item]; ok {
			profile = append(profile, float32(item), value)
		} else {
			asked = append(asked, float32(item), 0)
		}
	}
	expected, err := r.expect([]Profile{profile}, []Profile{asked})
	ranked := make([]Recommendation, len(expected))
	for i, rating := range expected {
		ranked[i] = Recommendation{r.Items[int(asked[2*i])], rating}
	}
	slices.SortStableFunc(ranked, func(a, b Recommendation) int { return cmp.Compare(b.Rating, a.Rating) })
	return ranked, err
}
