package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const sentinel = -12345

type tierTest func(t *testing.T, tier *Tier, rng *rand.Rand)

// eachTier passes over the tiers that differ from another only in their products of bytes.
func eachTier(t *testing.T, test tierTest) { eachTierBut(t, test, "avx512vnni", "avxvnni", "neondot") }

// eachByteTier passes over those that differ only in bfloat16.
func eachByteTier(t *testing.T, test tierTest) { eachTierBut(t, test, "amx", "avx512bf16") }

func eachTierBut(t *testing.T, test tierTest, names ...string) {
	for _, tier := range supported() {
		if !slices.Contains(names, tier.Name()) {
			t.Run(tier.Name(), func(t *testing.T) { test(t, tier, rand.New(rand.NewPCG(1, 2))) })
		}
	}
}

// machineOn returns a machine on a copy of tier that skips zeros below the given density.
func machineOn(tier *Tier, threads int, sparseBelow float64) *Machine {
	m, changed := NewMachine(threads), *tier
	changed.sparseBelow = sparseBelow
	m.tier = &changed
	return m
}

// variants returns machines that must all give the same bits.
func variants(tier *Tier) []*Machine {
	return []*Machine{machineOn(tier, 1, 0), machineOn(tier, 2, 0), machineOn(tier, 1, 2), machineOn(tier, 5, 2)}
}

// pairedVariants is variants in bfloat16.
func pairedVariants(tier *Tier) []*Machine {
	machines := variants(tier)
	for _, m := range machines {
		m.paired = true
	}
	return machines
}

// binarise makes the non-zero elements 1, except in the last column.
func binarise(m Matrix) {
	for r := range m.Rows {
		for c, x := range m.row(r) {
			if x != 0 && c < m.Cols-1 {
				m.row(r)[c] = 1
			}
		}
	}
}

// fenced returns an unaligned matrix of sentinels, and fails the test if those around it change.
func fenced(t *testing.T, rows, cols int) Matrix {
	const margin = 19
	stride := cols + 3
	all := make([]float32, rows*stride+2*margin)
	for i := range all {
		all[i] = sentinel
	}
	t.Cleanup(func() {
		for i, x := range all {
			at := i - margin
			if inside := at >= 0 && at < rows*stride && at%stride < cols; !inside && x != sentinel {
				t.Fatalf("word %d outside a %d×%d matrix became %g", at, rows, cols, x)
			}
		}
	})
	return Matrix{all[margin:], rows, cols, stride}
}

// fill sets the given share of m's elements to normal numbers, and the rest to zero.
func fill(m Matrix, rng *rand.Rand, density float64) Matrix {
	for r := range m.Rows {
		clear(m.row(r))
		for c := range m.Cols {
			if rng.Float64() < density {
				m.row(r)[c] = float32(rng.NormFloat64())
			}
		}
	}
	return m
}

func flatten(m Matrix) []float32 {
	var flat []float32
	for r := range m.Rows {
		flat = append(flat, m.row(r)...)
	}
	return flat
}

func (m Matrix) at(r, c int, transposed bool) float64 {
	if transposed {
		r, c = c, r
	}
	return float64(m.Data[r*m.Stride+c])
}

func sameBits(t *testing.T, what string, got, want []float32) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d elements, want %d", what, len(got), len(want))
	}
	for i := range want {
		if math.Float32bits(got[i]) != math.Float32bits(want[i]) {
			t.Fatalf("%s: element %d of %d is %g, want %g", what, i, len(want), got[i], want[i])
		}
	}
}

func near(t *testing.T, what string, got Matrix, tolerance float64, want func(r, c int) float64) {
	t.Helper()
	for r := range got.Rows {
		for c, x := range got.row(r) {
			if y := want(r, c); !(math.Abs(float64(x)-y) <= tolerance) {
				t.Fatalf("%s: (%d,%d) of %d×%d is %g, want %g", what, r, c, got.Rows, got.Cols, x, y)
			}
		}
	}
}
