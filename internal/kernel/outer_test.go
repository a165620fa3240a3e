package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomTerms(t *testing.T, rng *rand.Rand, rows, depth, cols int, scales ...float32) []Term {
	var terms []Term
	for i, scale := range scales {
		n := depth + 7*(i/2)
		terms = append(terms, Term{fill(fenced(t, n, rows), rng, 0.4), fill(fenced(t, n, cols), rng, 1), scale})
	}
	return terms
}

func TestExpand(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, rng *rand.Rand) {
		var o Outer
		for _, shape := range shapes {
			for _, scales := range [][]float32{{0.1, -0.1}, {0}, {-0.3, 0, 0.01, -0.2}, {-1}} {
				terms := randomTerms(t, rng, shape[0], shape[1], shape[2], scales...)
				var first []float32
				for i, m := range variants(tier) {
					dst := fenced(t, shape[0], shape[2])
					m.PackOuter(&o, terms)
					m.Expand(dst, &o)
					if i == 0 {
						near(t, "sum", dst, 1e-4, func(r, c int) (sum float64) {
							for _, term := range terms {
								for k := range term.X.Rows {
									sum += float64(term.Scale) * term.X.at(k, r, false) * term.Y.at(k, c, false)
								}
							}
							return sum
						})
						first = flatten(dst)
					}
					sameBits(t, "variant", flatten(dst), first)
				}
			}
		}
	})
}

func TestOuterCopiesItsFactors(t *testing.T) {
	x, y, got := []float32{1, 2}, []float32{3}, make([]float32, 2)
	m, o := NewMachine(1), new(Outer)
	m.PackOuter(o, []Term{{Dense(x, 1, 2), Dense(y, 1, 1), -2}})
	clear(x)
	clear(y)
	m.Expand(Dense(got, 2, 1), o)
	sameBits(t, "sum", got, []float32{-6, -12})
}

// stepped is the new weight, velocity and square, by Rule's formulas.
func stepped(r Rule, adam bool, w, velocity, square, grad float32) [3]float64 {
	if !adam {
		velocity = r.Momentum*velocity - r.Rate*(grad+r.Decay*w)
		return [3]float64{float64(w + velocity), float64(velocity), float64(square)}
	}
	velocity += (1 - r.Momentum) * (grad - velocity)
	square += (1 - r.Memory) * (grad*grad - square)
	step := float64(r.Rate*velocity) / (math.Sqrt(float64(square)) + float64(r.Epsilon))
	return [3]float64{float64(w-r.Decay*w) - step, float64(velocity), float64(square)}
}

func TestDescend(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, rng *rand.Rand) {
		for _, shape := range shapes {
			for mode, m := range append(variants(tier), pairedVariants(tier)...) {
				testDescend(t, m, rng, shape, mode%4, false)
				testDescend(t, m, rng, shape, 3-mode%4, true)
			}
		}
	})
}

// testDescend keeps the packed copies whose bits are set in sides.
func testDescend(t *testing.T, m *Machine, rng *rand.Rand, shape [3]int, sides int, adam bool) {
	rule, rows, cols := Rule{Rate: 0.1, Momentum: 0.9, Decay: 0.01, Memory: 0.8, Epsilon: 1e-3}, shape[0], shape[2]
	if rows*cols == 0 {
		return
	}
	vector := func() []float32 { return fill(fenced(t, 1, rows*cols), rng, 1).row(0) }
	var o Outer
	m.PackOuter(&o, randomTerms(t, rng, rows, shape[1], cols, 0.03, -0.07))
	w, v, square, grad := vector(), vector(), vector(), vector()
	m.tier.exp.slice(square, square, 0)
	m.Expand(Dense(grad, rows, cols), &o)
	var packed [2]*Right
	for side := range packed {
		if sides>>side&1 == 1 {
			packed[side] = new(Right)
			m.PackRight(packed[side], Dense(w, rows, cols), side == 1)
		}
	}
	var want [][3]float64
	for i := range w {
		want = append(want, stepped(rule, adam, w[i], v[i], square[i], grad[i]))
	}
	fused, plain := State{W: w, Velocity: v}, State{W: slices.Clone(w), Velocity: slices.Clone(v)}
	if adam {
		fused.Square, plain.Square = square, slices.Clone(square)
	}
	copies := Copies{Up: packed[0], Down: packed[1]}
	if m.paired {
		copies = Copies{PairedUp: packed[0], PairedDown: packed[1]}
	}
	m.Descend(fused, &o, rule, copies)
	near(t, "state", Dense(slices.Concat(w, v, square), 3, len(w)), 1e-5, func(r, c int) float64 { return want[c][r] })
	m.tier.descendSlices(plain, grad, rule)
	sameBits(t, "state", slices.Concat(w, v, fused.Square), slices.Concat(plain.W, plain.Velocity, plain.Square))
	for side, got := range packed {
		if got != nil {
			var want Right
			m.PackRight(&want, Dense(w, rows, cols), side == 1)
			sameBits(t, "repacked", got.data, want.data)
		}
	}
}

func TestDecayingVelocityIsNeverDenormal(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, _ *rand.Rand) {
		w, v, grad := []float32{1, 1}, []float32{1, -1}, []float32{0, 0}
		for range 2000 {
			tier.descendSlices(State{W: w, Velocity: v}, grad, Rule{Momentum: 0.9})
			for _, x := range v {
				if x != 0 && max(x, -x) < 1e-30 {
					t.Fatalf("velocity %g", x)
				}
			}
		}
	})
}
