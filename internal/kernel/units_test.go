package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// relativelyNear wants got within the tolerance of want, relative to |want| + floor.
func relativelyNear(t *testing.T, what string, got, want []float32, tolerance, floor float64) {
	t.Helper()
	for i, x := range got {
		miss, scale := math.Abs(float64(x)-float64(want[i])), math.Abs(float64(want[i]))+floor
		if !(miss <= tolerance*scale) {
			t.Fatalf("%s: element %d of %d is %g, want %g", what, i, len(got), x, want[i])
		}
	}
}

func TestElementRoutinesAgreeWithTheirTwins(t *testing.T) {
	// x and y are normal, and p lies between 0 and 1.
	calls := map[string]func(r *unitRoutines, dst, x, y, p []float32){
		"linear":           func(r *unitRoutines, dst, x, _, _ []float32) { r.linear(dst, x, 3, -2) },
		"product":          func(r *unitRoutines, dst, x, y, _ []float32) { r.product(dst, x, y) },
		"quotient":         func(r *unitRoutines, dst, x, y, _ []float32) { r.quotient(dst, x, y) },
		"mix":              func(r *unitRoutines, dst, x, y, p []float32) { r.mix(dst, p, x, y) },
		"logisticBackward": func(r *unitRoutines, dst, x, _, p []float32) { r.logisticBackward(dst, x, p) },
		"log":              func(r *unitRoutines, dst, _, _, p []float32) { r.log(dst, p) },
		"squareRoot":       func(r *unitRoutines, dst, _, _, p []float32) { r.squareRoot(dst, p) },
		"dropout":          func(r *unitRoutines, dst, x, _, _ []float32) { r.dropout(dst, x, 0.8, 1.25, 7, 8, 9) },
		"binomial":         func(r *unitRoutines, dst, _, _, p []float32) { r.binomial(dst, p, 9, 7, 8, 9) },
		"normal":           func(r *unitRoutines, dst, _, _, _ []float32) { r.normal(dst, 7, 8, 9) },
		"drawTail":         func(r *unitRoutines, dst, x, _, _ []float32) { r.drawTail(dst, x, 7, 8, 9) },
		"tail":             func(r *unitRoutines, dst, x, _, _ []float32) { r.tail(dst, slices.Clone(x), slices.Clone(x), x) },
	}
	eachTier(t, func(t *testing.T, tier *Tier, rng *rand.Rand) {
		for n := range 50 {
			x, y := fill(fenced(t, 1, n), rng, 1).row(0), fill(fenced(t, 1, n), rng, 1).row(0)
			p, want := fenced(t, 1, n).row(0), make([]float32, n)
			uniformGo(p, 0, 1, uint32(n))
			for name, call := range calls {
				got := fenced(t, 1, n).row(0)
				call(tier.units, got, x, y, p)
				call(&goUnits, want, x, y, p)
				relativelyNear(t, name, got, want, 3e-6, 1)
			}
		}
	})
}

func TestWideReductions(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, rng *rand.Rand) {
		for n := 1; n < 70; n++ {
			x, y := fill(fenced(t, 1, n), rng, 1).row(0), fill(fenced(t, 1, n), rng, 1).row(0)
			x[0] = 1e6 // in float32 this would swallow the rest
			if miss := tier.units.wideSum(x) - wideSumGo(x); !(math.Abs(miss) < 1e-8) {
				t.Fatalf("the sum of %d is out by %g", n, miss)
			}
			if miss := tier.units.wideDot(x, y) - wideDotGo(x, y); !(math.Abs(miss) < 1e-7) {
				t.Fatalf("the dot product of %d is out by %g", n, miss)
			}
			got, want := fenced(t, 1, 1+n/3).row(0), make([]float32, 1+n/3)
			tier.units.greatest(got, y, n/len(got))
			greatestGo(want, y, n/len(got))
			sameBits(t, "greatest", got, want)
		}
	})
}

func TestLargestFindsEveryPlace(t *testing.T) {
	for _, n := range []int{1, 63, 64, 150} {
		for i := range n {
			x := slices.Repeat([]float32{-9}, n)
			x[i] = -2
			sameBits(t, "largest", []float32{Largest(x)}, x[i:i+1])
		}
	}
}

// integratedTail is tailOf by Simpson's rule.
func integratedTail(cut float64) (logMass, mean, variance float64) {
	const points = 4000
	peak := max(-cut, 0)
	from, to := max(peak-12, 0), peak+min(12, 40/max(cut, 1e-9))
	var moments [3]float64
	for i := range points + 1 {
		weight := float64(2 + 2*(i%2))
		if i == 0 || i == points {
			weight = 1
		}
		d := from + (to-from)*float64(i)/points - peak
		weight *= math.Exp(-d*d/2-max(cut, 0)*d) * (to - from) / points / 3
		moments[0], moments[1], moments[2] = moments[0]+weight, moments[1]+weight*d, moments[2]+weight*d*d
	}
	mean = moments[1] / moments[0]
	return peak*peak/2 + math.Log(moments[0]), peak + mean, moments[2]/moments[0] - mean*mean
}

func TestTailMatchesQuadratureFarOut(t *testing.T) {
	cuts := []float32{-1e6, -300, -40, 15, 40, 300, 1e4, 1e6, 1e12}
	for cut := float32(-12); cut < 12; cut += 0.25 {
		cuts = append(cuts, cut)
	}
	var want [3][]float32
	for _, cut := range cuts {
		logMass, mean, variance := integratedTail(float64(cut))
		for i, x := range []float64{logMass, mean, variance} {
			want[i] = append(want[i], float32(x))
		}
	}
	eachTier(t, func(t *testing.T, tier *Tier, _ *rand.Rand) {
		logMass, mean, variance := slices.Clone(cuts), slices.Clone(cuts), slices.Clone(cuts)
		tier.units.tail(logMass, mean, variance, logMass)
		relativelyNear(t, "log mass", logMass, want[0], 5e-7, 1)
		relativelyNear(t, "mean", mean, want[1], 1e-6, 0)
		relativelyNear(t, "variance", variance, want[2], 3e-6, 0)
	})
}

func TestDrawsInvertTheirDistributionFunctions(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, _ *rand.Rand) {
		u, draws, above := make([]float32, 1000), make([]float32, 1000), make([]float32, 1000)
		uniformGo(u, 1, 2, 3)
		tier.units.normal(draws, 1, 2, 3)
		for i, z := range draws {
			above[i] = float32(math.Erfc(-float64(z)/math.Sqrt2) / 2)
		}
		relativelyNear(t, "normal", above, u, 2e-5, 0)

		for _, cut := range []float64{-20, -5, -1, 0, 1, 4, 7.9, 8.1, 13, 100, 1e6} {
			tier.units.drawTail(draws, slices.Repeat([]float32{float32(cut)}, len(u)), 1, 2, 3)
			whole, _, _ := tailOf(cut)
			for i, draw := range draws {
				d := float64(draw)
				rest, _, _ := tailOf(cut + d)
				above[i] = float32(math.Exp(rest - whole - d*d/2 - cut*d))
			}
			relativelyNear(t, "tail", above, u, 1e-4, 0.01)
		}
	})
}

func TestTailKeepsNaN(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, _ *rand.Rand) {
		nan, out := []float32{float32(math.NaN())}, make([]float32, 5)
		tier.units.tail(out[0:1], out[1:2], out[2:3], nan)
		tier.units.drawTail(out[3:4], nan, 1, 2, 3)
		tier.units.log(out[4:5], nan)
		if slices.ContainsFunc(out, func(x float32) bool { return x == x }) {
			t.Errorf("got %v", out)
		}
	})
}

func TestSoftmaxesMatchEachGroupAlone(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, rng *rand.Rand) {
		s := &Softmaxes{routines: tier.units, panel: fenced(t, 1, block*block).row(0), row: fenced(t, 1, (block+1)*block).row(0)}
		for trial := range 60 {
			s.count, s.states, s.size = 0, 0, 0
			widest := []int{2, 5, 21, 64}[trial%4]
			for range 5 + trial {
				s.Add(max(1+rng.IntN(widest), widest*(trial/4%2)))
			}
			input, key := fill(fenced(t, 1, s.size), rng, 1).row(0), NewKey(1, 2, uint64(trial))
			linearGo(input, input, 3, float32(100*(trial%3-1)))
			wantMean, wantState, wantLog := make([]float32, s.size), make([]float32, s.size), 0.0
			for g, start := range s.starts[:s.count] {
				group, total := input[start:][:int(s.widths[g])], 0.0
				for _, x := range group {
					total += math.Exp(float64(x))
				}
				wantLog += math.Log(total)
				rest := float64(uniformAt(5+start, key.low, key.high))
				for k, x := range group {
					p := math.Exp(float64(x)) / total
					wantMean[int(start)+k] = float32(p)
					if rest >= 0 && rest < p {
						wantState[int(start)+k] = 1
					}
					rest -= p
				}
			}

			relativelyNear(t, "log partition", []float32{float32(s.LogPartition(input) - wantLog)}, []float32{0}, 2e-5, 1)
			state := fenced(t, 1, s.size).row(0)
			s.Draw(state, input, key, 5)
			sameBits(t, "draw", state, wantState)
			s.Mean(input, input)
			relativelyNear(t, "mean", input, wantMean, 3e-6, 0)
			s.Sample(input, input, key, 5)
			sameBits(t, "sample", input, wantState)
		}
	})
}

func TestMultinomialCountsFollowTheirWeights(t *testing.T) {
	const draws = 200_000
	for _, n := range []int{2, 64, 333} {
		weights, counts := make([]float32, n), fenced(t, 1, n).row(0)
		for i := range weights {
			weights[i] = float32((i + 1) % 3 * (1 + i%7))
		}
		NewKey(1, 2, 3).Multinomial(counts, weights, draws, 4)
		chi2, cells := 0.0, 0.0
		for i, w := range weights {
			expected := draws * float64(w) / wideSumGo(weights)
			if w > 0 || counts[i] > 0 {
				chi2, cells = chi2+math.Pow(float64(counts[i])-expected, 2)/expected, cells+1
			}
		}
		if wideSumGo(counts) != draws || !(chi2 < cells+4*math.Sqrt(2*cells)) {
			t.Errorf("%d weights: %g draws have χ² = %g over %g cells", n, wideSumGo(counts), chi2, cells)
		}
	}
}

func TestShiftsGiveDifferencesOfSoftplus(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, rng *rand.Rand) {
		for _, n := range []int{1, 16, 37, 500} {
			x, w := fill(fenced(t, 1, n), rng, 1).row(0), fill(fenced(t, 1, n), rng, 1).row(0)
			linearGo(x, x, 15, 0)
			var raised, lowered float64
			for i := range x {
				x, w := float64(x[i]), 2.5*float64(w[i])
				raised, lowered = raised+softplusOf(x+w)-softplusOf(x), lowered+softplusOf(x-w)-softplusOf(x)
			}
			var shift Shift
			if shift.Set(w, 1e4) || !shift.Set(w, 2.5) {
				t.Fatal("only the large shift must be refused")
			}
			l := NewLogistics(n)
			l.Set(x)
			got := []float32{float32(l.Raised(&shift) - raised), float32(l.Lowered(&shift) - lowered)}
			relativelyNear(t, "error", got, []float32{0, 0}, 3e-5, 1)
			got[0] = float32(tier.units.logMixture(l.on, l.off, shift.factors, 1+n/200))
			got[1] = float32(logMixtureGo(l.on, l.off, shift.factors, 1+n/200))
			relativelyNear(t, "logMixture", got[:1], got[1:], 1e-5, 1)
		}
	})
}
