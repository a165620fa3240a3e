package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// rounded keeps eight significant bits.
func rounded(x float64) float64 {
	fraction, exponent := math.Frexp(x)
	return math.Ldexp(math.Round(fraction*256)/256, exponent)
}

func TestBFloat16ProductsAreThoseOfRoundedOperands(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, rng *rand.Rand) {
		var a Left // reused, so that stale contents would show
		var b Right
		var o Outer
		for _, shape := range shapes {
			rows, depth, cols := shape[0], shape[1], shape[2]
			for mode, m := range pairedVariants(tier) {
				flipA, flipB := mode&1 != 0, mode&2 != 0
				operand := func(rows, cols int, flip bool) Matrix {
					rows, cols = Matrix{Rows: rows, Cols: cols}.shape(flip)
					return fill(fenced(t, rows, cols), rng, 0.7)
				}
				x, y, bias, dst := operand(rows, depth, flipA), operand(depth, cols, flipB), operand(1, cols, false), fenced(t, rows, cols)
				product := func(r, c int) (sum float64) {
					for k := range depth {
						sum += rounded(x.at(r, k, flipA)) * rounded(y.at(k, c, flipB))
					}
					return sum
				}
				m.PackLeft(&a, x, flipA)
				m.PackRight(&b, y, flipB)
				m.Multiply(dst, &a, &b, Finish{Bias: bias.row(0)})
				near(t, "product", dst, 1e-4, func(r, c int) float64 { return product(r, c) + bias.at(0, c, false) })
				if flipA && !flipB {
					m.PackOuter(&o, []Term{{x, y, 0.3}, {x, y, -0.1}})
					m.Expand(dst, &o)
					near(t, "outer", dst, 1e-4, func(r, c int) float64 { return 0.2 * product(r, c) })
				}
			}
		}
	})
}
