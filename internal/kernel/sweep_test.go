package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestThresholdsAgreeWithTheLogarithm(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, _ *rand.Rand) {
		const n, scale = 64 * Replicas, 40
		for gibbs := range 2 {
			// The last element of each is a sentinel.
			floats, halves, bytes := make([]float32, n+1), make([]int16, n+1), make([]int8, n+1)
			tier.thresholdFloats(recast[int8](floats[:n]), gibbs, scale, 5, 6, 7)
			tier.thresholdHalves(recast[int8](halves[:n]), gibbs, scale, 5, 6, 7)
			tier.thresholdBytes(bytes[:n], gibbs, scale, 5, 6, 7)
			for i, got := range floats {
				u := float64(thresholdUniform(5, uint32(i), 6, 7))
				want := scale * (math.Log(u) - float64(gibbs)*math.Log(1-u))
				if i == n {
					want = 0
				}
				floor := math.Floor(float64(got))
				if math.Abs(float64(got)-want) > 2e-6*(math.Abs(want)+scale*float64(gibbs)) ||
					float64(halves[i]) != floor || float64(bytes[i]) != min(max(floor, -128), 127) {
					t.Fatalf("threshold %d is %g, %d and %d; want %g", i, got, halves[i], bytes[i], want)
				}
			}
		}
	})
}

func TestThresholdsOfNearbyLanesAndUnitsAreIndependent(t *testing.T) {
	const n, side = 1 << 18, 32
	for _, lag := range []uint32{1, 2, 16, Replicas, 2 * Replicas, 64 * Replicas, 1 << 20} {
		var counts [side * side]float64
		key := NewKey(1, 2, uint64(lag))
		bin := func(position uint32) int { return int(side * thresholdUniform(0, position, key.low, key.high)) }
		for i := range uint32(n) {
			counts[side*bin(i)+bin(i+lag)]++
		}
		chi2, expected := 0.0, float64(n/len(counts))
		for _, count := range counts {
			chi2 += (count - expected) * (count - expected) / expected
		}
		if deviations := (chi2 - side*side) / math.Sqrt(2*side*side); math.Abs(deviations) > 4 {
			t.Errorf("at lag %d, χ² is %.1f deviations from its mean", lag, deviations)
		}
	}
}

// testMachine has whole coefficients up to a size. Unit 0 is joined to every other, so it needs the widest lanes.
type testMachine struct {
	edges         [][2]int
	weights, bias []float32
	spins         bool
}

func newTestMachine(rng *rand.Rand, largest int, spins bool) testMachine {
	const size = 151
	m := testMachine{spins: spins}
	draw := func() float32 { return float32(rng.IntN(2*largest+1) - largest) }
	for i := range size {
		m.bias = append(m.bias, draw())
		for j := range i {
			if j == 0 || rng.IntN(40) == 0 {
				m.edges, m.weights = append(m.edges, [2]int{i, j}), append(m.weights, draw())
			}
		}
	}
	return m
}

// sweep is the textbook update, from float thresholds in the order of the free units.
func (m testMachine) sweep(tier *Tier, order []uint32, states, free []int8, s Sweeps) {
	value := func(unit, r int) float32 {
		if m.spins {
			return float32(-2*states[unit*Replicas+r] - 1)
		}
		return float32(-states[unit*Replicas+r])
	}
	order = slices.DeleteFunc(slices.Clone(order), func(unit uint32) bool {
		return free != nil && !slices.Contains(free[unit*Replicas:][:Replicas], -1)
	})
	gibbs, thresholds := map[bool]int{false: 1}[s.Metropolis], make([]float32, len(states))
	for i, temperature := range s.Temperatures {
		tier.thresholdFloats(recast[int8](thresholds), gibbs, temperature, s.Position, s.Key(i).low, s.Key(i).high)
		for k, unit := range order {
			fields := slices.Repeat(m.bias[unit:unit+1], Replicas)
			for e, edge := range m.edges {
				for r := 0; r < Replicas && slices.Contains(edge[:], int(unit)); r++ {
					fields[r] += m.weights[e] * value(edge[0]+edge[1]-int(unit), r)
				}
			}
			least := thresholds[k*Replicas:]
			if s.Correlated {
				least = thresholds[k/unitsPerRun*2*Replicas+k%unitsPerRun:]
			}
			for r, field := range fields {
				at, before := int(unit)*Replicas+r, value(int(unit), r)
				states[at] = ^states[at]
				if gain := field * (value(int(unit), r) - before); gain <= least[r] || free != nil && free[at] == 0 {
					states[at] = ^states[at]
				}
			}
		}
	}
}

func randomLanes(rng *rand.Rand, size int, clamps bool) *Lanes {
	l := NewLanes(size, clamps)
	for at := range l.States {
		l.States[at] = -int8(rng.IntN(2))
		// Units take turns to be held off, on, at random, in some replicas, and not at all.
		if kind := at / Replicas % 7; clamps && kind < 2 {
			l.States[at] = -int8(kind)
		} else if clamps && (kind > 3 || kind == 3 && rng.IntN(2) == 0) {
			l.Free[at] = -1
		}
	}
	return l
}

func TestEveryLaneWidthMakesTheTextbookSweep(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, rng *rand.Rand) {
		for largest, widths := range map[int][]laneWidth{1: {byteLanes}, 5: {byteLanes, halfLanes}, 3000: {floatLanes}} {
			for mode := range 4 {
				spins, clamps := mode&1 != 0, mode&2 != 0
				m := newTestMachine(rng, largest, spins)
				c := NewCouplings(len(m.bias), m.edges, spins)
				c.Set(m.weights, m.bias)
				if got := slices.Compact(slices.Sorted(slices.Values(c.plan.widths))); !slices.Equal(got, widths) {
					t.Errorf("coefficients up to %d have lanes of %v bytes; want %v", largest, got, widths)
				}
				l := randomLanes(rng, len(m.bias), clamps)
				s := Sweeps{
					Temperatures: []float32{2 * float32(largest), 0}, Metropolis: rng.IntN(2) == 0, Correlated: rng.IntN(2) == 0,
					Key: func(sweep int) Key { return NewKey(1, 2, uint64(sweep)) }, Position: 9,
				}
				want := slices.Clone(l.States)
				m.sweep(tier, c.order, want, l.Free, s)
				machineOn(tier, 1, 0).Sweep(c, l, s)
				if !slices.Equal(l.States, want) {
					t.Errorf("the states differ with coefficients up to %d, spins %v and clamps %v", largest, spins, clamps)
				}
			}
		}
	})
}

func TestCommonQuantum(t *testing.T) {
	for want, values := range map[float64][]float32{
		1: {0, 0}, 3: {6, -9, 0, 300}, 0.1: {0.3, -0.7, 12.5}, 1.0 / 6: {1, 0.5, 1.0 / 3}, 0: {1, math.Pi, math.E},
	} {
		if got := commonQuantum(values); math.Abs(got-want) > 1e-6*want {
			t.Errorf("the quantum of %v is %g; want %g", values, got, want)
		}
	}
}

// BenchmarkSweep times one unit's update in all the replicas, on a random machine of degree 6.
func BenchmarkSweep(b *testing.B) {
	const size = 2000
	rng := rand.New(rand.NewPCG(1, 1))
	for _, lanes := range []struct {
		name    string
		largest int
	}{{"bytes", 1}, {"halves", 100}, {"floats", 100_000}} {
		var edges [][2]int
		var weights []float32
		for range 3 * size {
			i := rng.IntN(size)
			edges = append(edges, [2]int{i, (i + 1 + rng.IntN(size-1)) % size})
			weights = append(weights, float32(1+rng.IntN(lanes.largest)))
		}
		c, l, m := NewCouplings(size, edges, true), NewLanes(size, false), NewMachine(1)
		c.Set(weights, make([]float32, size))
		for name, s := range map[string]Sweeps{"gibbs": {}, "metropolis": {Metropolis: true}, "correlated": {Correlated: true}} {
			s.Temperatures = slices.Repeat([]float32{float32(lanes.largest)}, 100)
			s.Key = func(sweep int) Key { return NewKey(1, 2, uint64(sweep)) }
			b.Run(lanes.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					m.Sweep(c, l, s)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*size*len(s.Temperatures)), "ns/unit")
			})
		}
	}
}
