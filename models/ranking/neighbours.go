package ranking

import (
	"context"
	"math"

	"github.com/deepbelief/deepbelief/internal/kernel"
)

// LeastUsers is the number of users who must have chosen both of two items for them to be linked.
const LeastUsers = 2

// longestHistory bounds the search for neighbours, whose cost is the sum of the histories' squared lengths.
// A longer history lends each of its items an evenly spaced sample of the others.
const longestHistory = 1024

// overlap is what the users of one item have in common with another.
type overlap struct {
	weight float32
	users  int32
}

type neighbourSearch struct {
	overlaps []overlap
	touched  []int32
	shared   []Entry
	best     best
}

// neighbours picks the links: for each item, up to that many others whose columns have the greatest cosine with its
// own. byUser is users × items, and byItem its transpose. The result is items × items, and only its pattern matters.
//
// It is the links that leave an item which are limited, so that a sweep over all links costs that many
// operations for each entry of the data, however popular some items are.
func neighbours(ctx context.Context, m *kernel.Machine, byUser, byItem *Sparse, links int) (*Sparse, error) {
	items := byItem.Rows()
	inverseNorms := make([]float32, items)
	for item := range items {
		inverseNorms[item] = float32(1 / math.Sqrt(float64(squaredNorm(byItem.Row(item)))))
	}
	newSearch := func() *neighbourSearch {
		return &neighbourSearch{
			overlaps: make([]overlap, items), touched: make([]int32, items+1), shared: make([]Entry, items),
		}
	}
	rows := make([][]Entry, items)
	err := eachRow(ctx, m, items, newSearch, func(s *neighbourSearch, item int) {
		if len(byItem.Row(item)) < LeastUsers {
			return
		}
		touched := s.count(byUser, byItem.Row(item), item)
		s.overlaps[item] = overlap{}
		s.best.reset(links)
		for _, other := range s.take(touched) {
			other.Value *= inverseNorms[other.Column]
			s.best.offer(other)
		}
		rows[item] = append(rows[item], s.best.unordered()...)
	})
	total := 0
	for _, row := range rows {
		total += len(row)
	}
	found := &Sparse{Columns: items, Entries: make([]Entry, 0, total)}
	for _, row := range rows {
		found.Append(row)
	}
	return found, err
}

// count adds up the overlaps of an item, given its users, and returns the items that have one.
func (s *neighbourSearch) count(byUser *Sparse, users []Entry, item int) []int32 {
	overlaps, touched, found := s.overlaps, s.touched, 0
	for _, user := range users {
		history := byUser.Row(int(user.Column))
		stride := (len(history) + longestHistory - 1) / longestHistory
		weight := user.Value * float32(stride)
		for i := (item + int(user.Column)) % stride; i < len(history); i += stride {
			other := history[i]
			shared := &overlaps[other.Column]
			// Writing always, and counting sometimes, spares a branch that could not be predicted.
			touched[found] = other.Column
			found += oneIf(shared.users == 0)
			shared.weight += weight * other.Value
			shared.users++
		}
	}
	return touched[:found]
}

// take clears the overlaps, and returns the weights of those that have enough users.
func (s *neighbourSearch) take(touched []int32) []Entry {
	overlaps, shared, found := s.overlaps, s.shared, 0
	for _, other := range touched {
		shared[found] = Entry{Column: other, Value: overlaps[other].weight}
		found += oneIf(overlaps[other].users >= LeastUsers)
		overlaps[other] = overlap{}
	}
	return shared[:found]
}

// oneIf compiles to no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func squaredNorm(row []Entry) (sum float32) {
	for _, e := range row {
		sum += e.Value * e.Value
	}
	return sum
}
