package trainers

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pkg/errors"
)

// cases is some of a source's cases.
type cases struct {
	numbers []int
	// weights has one for every case of the source, or is nil if these count alike.
	weights []float32
}

// splitSource returns the cases that a stage learns from, and those held out for validation.
func (t *Trainer) splitSource(source Source) (train, held cases, err error) {
	weights, err := weightsOf(source)
	if err != nil {
		return train, held, err
	}
	present := func(numbers []int) []int {
		return slices.DeleteFunc(numbers, func(number int) bool { return weights != nil && weights[number] == 0 })
	}
	if own, ok := source.(SplitSource); ok {
		train.numbers, held.numbers, err = own.Split(t.Validation, t.Seed)
		train.numbers, held.numbers = present(train.numbers), present(held.numbers)
	} else {
		all := present(counting(source.Len()))
		train.numbers, held.numbers, err = RandomSplit(len(all), t.Validation, t.Seed)
		train.numbers, held.numbers = pick(all, train.numbers), pick(all, held.numbers)
	}
	if err == nil && len(train.numbers) == 0 {
		err = errors.New("there are no rows to learn from")
	}
	return train.weighted(weights), held.weighted(weights), err
}

func weightsOf(source Source) ([]float32, error) {
	weighted, ok := source.(WeightedSource)
	if !ok || weighted.Weights() == nil {
		return nil, nil
	}
	weights := weighted.Weights()
	if len(weights) != source.Len() {
		return nil, errors.Errorf("there are %d weights for %d rows", len(weights), source.Len())
	}
	for row, w := range weights {
		if !(w >= 0 && w <= math.MaxFloat32) {
			return nil, errors.Errorf("row %d has weight %g; it must be a finite number of 0 or more", row+1, w)
		}
	}
	return weights, nil
}

// RandomSplit holds out a fraction of the numbers below count, as a Trainer with this seed and Validation does.
// It depends on nothing else, so every stage of a run holds out the same rows.
func RandomSplit(count int, fraction float64, seed uint64) (train, held []int, err error) {
	heldOut := int(math.Ceil(fraction * float64(count)))
	if heldOut >= count && count > 0 {
		return nil, nil, errors.Errorf("validation is %g, which leaves none of the %d rows for training", fraction, count)
	}
	order := rand.New(rand.NewPCG(seed, math.MaxUint64)).Perm(count)
	train, held = order[heldOut:], order[:heldOut]
	slices.Sort(train)
	slices.Sort(held)
	return train, held, nil
}

// weighted gives the cases their weights, unless those are all the same.
func (c cases) weighted(weights []float32) cases {
	differs := func(number int) bool { return weights[number] != weights[c.numbers[0]] }
	if weights != nil && slices.ContainsFunc(c.numbers, differs) {
		c.weights = weights
	}
	return c
}

// visits returns as many cases as there are, each in proportion to its weight. It is systematic resampling, from
// an offset in [0, 1): a case due 2.3 visits gets two or three.
func (c cases) visits(offset float64) []int {
	if c.weights == nil {
		return c.numbers
	}
	total := 0.0
	for _, number := range c.numbers {
		total += float64(c.weights[number])
	}
	visits, due := make([]int, 0, len(c.numbers)), 0.0
	for i, number := range c.numbers {
		due += float64(c.weights[number]) / total * float64(len(c.numbers))
		last := i == len(c.numbers)-1 // it takes up any rounding
		for len(visits) < len(c.numbers) && (float64(len(visits))+offset < due || last) {
			visits = append(visits, number)
		}
	}
	return visits
}

// shuffled returns one epoch's visits, in their order.
func (c cases) shuffled(random *rand.Rand) []int {
	order := random.Perm(len(c.numbers))
	return pick(c.visits(random.Float64()), order)
}

// sample returns up to most visits, spread evenly. It is the same on every call.
func (c cases) sample(most int) []int { return pick(c.visits(0.5), sampleOf(len(c.numbers), most)) }

// sampleOf returns up to most of the numbers below n, spread evenly.
func sampleOf(n, most int) []int {
	rows := make([]int, min(n, most))
	for i := range rows {
		// The uneven offset keeps clear of data whose classes repeat with a short period.
		from, to := i*n/len(rows), (i+1)*n/len(rows)
		rows[i] = from + (i+i/7)%(to-from)
	}
	return rows
}

func counting(n int) []int { return sampleOf(n, n) }

func pick[T any](all []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = all[place]
	}
	return picked
}
