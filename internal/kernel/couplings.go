package kernel

import (
	"cmp"
	"math"
	"slices"
)

// Couplings is a general Boltzmann machine, laid out for Sweep.
//
// Its units are taken as 0 or 1. A unit's field, its bias plus the weights from its neighbours that are on, is how
// far the energy falls when it turns on. If all coefficients are small multiples of one quantum, fields are summed
// exactly in lanes of 8 or 16 bits, and otherwise in float32.
type Couplings struct {
	edges [][2]int
	spins bool
	// Unit i's entries are starts[i] to starts[i+1]. An edge has an entry at each end.
	starts, neighbours, edgeOf []uint32
	order                      []uint32

	givenWeights, givenBias []float32
	// weights, for each edge, and bias are in steps of energy. They are whole numbers unless floats is set.
	weights []float32
	bias    []float64
	step    float64
	floats  bool
	plan    sweepPlan
}

// NewCouplings lays out a machine whose edges join distinct units below size. With spins, the coefficients that
// Set takes are those of units that are −1 or 1.
func NewCouplings(size int, edges [][2]int, spins bool) *Couplings {
	c := &Couplings{
		edges: edges, spins: spins, starts: make([]uint32, size+1),
		neighbours: make([]uint32, 2*len(edges)), edgeOf: make([]uint32, 2*len(edges)),
		weights: make([]float32, len(edges)), bias: make([]float64, size),
	}
	for _, edge := range edges {
		require(edge[0] != edge[1], "a unit is joined to itself")
		c.starts[edge[0]+1]++
		c.starts[edge[1]+1]++
	}
	for i := range size {
		c.starts[i+1] += c.starts[i]
	}
	next := slices.Clone(c.starts)
	for e, edge := range edges {
		for end, unit := range edge {
			c.neighbours[next[unit]] = uint32(edge[1-end])
			c.edgeOf[next[unit]] = uint32(e)
			next[unit]++
		}
	}
	c.order = c.updateOrder()
	return c
}

// orderWindow is how many consecutive units are reordered among themselves. Their states stay in the cache.
const orderWindow = 4096

// updateOrder sorts units by a greedy colouring, so that one seldom waits for the last one's result,
// and then by degree, so that the CPU foresees the length of each list.
func (c *Couplings) updateOrder() []uint32 {
	size := len(c.bias)
	colours, order := make([]uint32, size), make([]uint32, size)
	takenFor := make([]int, size+1) // takenFor[colour] is 1 + the last unit with a neighbour of that colour
	for i := range size {
		for _, j := range c.neighbours[c.starts[i]:c.starts[i+1]] {
			if int(j) < i {
				takenFor[colours[j]] = i + 1
			}
		}
		for takenFor[colours[i]] == i+1 {
			colours[i]++
		}
		order[i] = uint32(i)
	}
	degree := func(i uint32) uint32 { return c.starts[i+1] - c.starts[i] }
	for window := range slices.Chunk(order, orderWindow) {
		slices.SortFunc(window, func(i, j uint32) int {
			return cmp.Or(cmp.Compare(colours[i], colours[j]), cmp.Compare(degree(i), degree(j)), cmp.Compare(i, j))
		})
	}
	return order
}

// Set gives each edge its weight and each unit its bias. It costs little if they have not changed.
func (c *Couplings) Set(weights, bias []float32) {
	weights = weights[:len(c.edges)]
	require(len(bias) == len(c.bias), "the bias does not fit the machine")
	if slices.Equal(weights, c.givenWeights) && slices.Equal(bias, c.givenBias) {
		return
	}
	c.givenWeights = append(c.givenWeights[:0], weights...)
	c.givenBias = append(c.givenBias[:0], bias...)
	if quantum := commonQuantum(weights, bias); quantum > 0 {
		c.express(quantum, false)
		if c.plan.lay(c, nil) {
			return
		}
	}
	c.express(1, true)
	c.plan.lay(c, nil)
}

// express sets the coefficients of 0/1 units, in multiples of quantum.
// A spin is 2x − 1, so its flip changes the energy by twice h − ΣJ + Σ 2J·x.
func (c *Couplings) express(quantum float64, floats bool) {
	c.step, c.floats = quantum, floats
	inQuanta := func(value float32) float64 {
		if floats {
			return float64(value)
		}
		return math.Round(float64(value) / quantum)
	}
	for i, bias := range c.givenBias {
		c.bias[i] = inQuanta(bias)
	}
	for e, edge := range c.edges {
		weight := inQuanta(c.givenWeights[e])
		if c.spins {
			c.bias[edge[0]] -= weight
			c.bias[edge[1]] -= weight
			weight *= 2
		}
		c.weights[e] = float32(weight)
	}
	if c.spins {
		c.step *= 2
	}
}

// commonQuantum returns the largest number of which all the values are multiples, to within float32's rounding.
// It returns 0 if the multiples would not fit 16 bits.
func commonQuantum(lists ...[]float32) float64 {
	var quantum, largest, last float64
	for _, values := range lists {
		for _, value := range values {
			size := math.Abs(float64(value))
			if size == 0 || size == last {
				continue
			}
			last, largest = size, max(largest, size)
			quantum = cmp.Or(quantum, size)
			quantum /= denominator(size / quantum)
			if !(largest/quantum <= math.MaxInt16) {
				return 0
			}
		}
	}
	return cmp.Or(quantum, 1)
}

// denominator returns that of the first convergent of ratio's continued fraction that is right to within rounding.
// It gives up once that is past 16 bits.
func denominator(ratio float64) float64 {
	const tolerance = 1.0 / (1 << 22)
	previous, current, rest := 0.0, 1.0, ratio
	for current <= math.MaxInt16 {
		numerator := ratio * current
		if math.Abs(numerator-math.Round(numerator)) <= tolerance*numerator {
			return current
		}
		rest = 1 / (rest - math.Floor(rest))
		previous, current = current, math.Floor(rest)*current+previous
	}
	return math.Inf(1)
}
