package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestRandomBitsAreTheSameOnEveryTier(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, rng *rand.Rand) {
		for n := range 50 {
			key, position := NewKey(rng.Uint64(), 0, 0), math.MaxUint32-uint32(n/2)
			u, p := fenced(t, 1, n).row(0), fenced(t, 1, n).row(0)
			wantU, wantOn := make([]float32, n), make([]float32, n)
			for i := range n {
				wantU[i] = uniformAt(position+uint32(i), key.low, key.high)
				p[i] = []float32{0, 1, wantU[i], rng.Float32(), float32(math.NaN())}[rng.IntN(5)]
				if wantU[i] < p[i] {
					wantOn[i] = 1
				}
			}
			tier.uniform(u, position, key.low, key.high)
			sameBits(t, "uniform", u, wantU)
			tier.bernoulli(p, p, position, key.low, key.high)
			sameBits(t, "bernoulli", p, wantOn)
		}
	})
}

// Pairs of independent uniform numbers fill the cells of the unit square evenly.
func TestUniformPairsAreIndependent(t *testing.T) {
	const n, side = 1 << 18, 32
	draw := func(key Key, position uint32) []float32 {
		u := make([]float32, n)
		key.Uniform(u, position)
		return u
	}
	key := NewKey(0, 0, 0)
	first := draw(key, 0)
	for name, second := range map[string][]float32{
		"next position": draw(key, 1),
		"next row":      draw(key, 500),
		"far position":  draw(key, 1<<31),
		"next seed":     draw(NewKey(1, 0, 0), 0),
		"next stream":   draw(NewKey(0, 1, 0), 0),
		"next step":     draw(NewKey(0, 0, 1), 0),
		"same low half": draw(Key{key.low, NewKey(1, 0, 0).high}, 0),
	} {
		var cells [side * side]float64
		for i, u := range second {
			if u <= 0 || u >= 1 {
				t.Fatalf("%g is outside (0,1)", u)
			}
			cells[int(first[i]*side)*side+int(u*side)]++
		}
		const expected, freedom = n / (side * side), side*side - 1
		var chiSquare float64
		for _, count := range cells {
			chiSquare += (count - expected) * (count - expected) / expected
		}
		if z := (chiSquare - freedom) / math.Sqrt(2*freedom); math.Abs(z) > 4 {
			t.Errorf("%s: χ² is %.1f deviations from its mean", name, z)
		}
	}
}

func TestKeysAreDistinct(t *testing.T) {
	keys := map[Key]bool{}
	for i := range uint64(1 << 12) {
		keys[NewKey(i&15, i>>4&15, i>>8)] = true
	}
	if len(keys) != 1<<12 {
		t.Errorf("%d distinct keys of %d", len(keys), 1<<12)
	}
}
