package kernel

import (
	"math/rand/v2"
	"testing"
)

func TestMultiplyUnpackedAgreesWithMultiply(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, rng *rand.Rand) {
		for _, shape := range [][3]int{{1, 1, 1}, {2, 33, 7}, {3, 5, 17}, {1, 700, 401}, {8, 2000, 17}} {
			rows, depth, cols := shape[0], shape[1], shape[2]
			for _, transposed := range []bool{false, true} {
				height, width := Matrix{Rows: depth, Cols: cols}.shape(transposed)
				x := fill(fenced(t, rows, depth), rng, 0.4)
				w := fill(fenced(t, height, width), rng, 1)
				finish := Finish{Bias: flatten(fill(fenced(t, 1, cols), rng, 1)), Logistic: cols * 2 / 3}

				var left Left
				var right Right
				packed, want := machineOn(tier, 1, 0), fenced(t, rows, cols)
				packed.PackLeft(&left, x, false)
				packed.PackRight(&right, w, transposed)
				packed.Multiply(want, &left, &right, finish)

				one, several := fenced(t, rows, cols), fenced(t, rows, cols)
				machineOn(tier, 1, 0).MultiplyUnpacked(one, x, w, transposed, finish)
				machineOn(tier, 3, 0).MultiplyUnpacked(several, x, w, transposed, finish)
				sameBits(t, "three threads", flatten(several), flatten(one))
				near(t, "product", one, 1e-4, func(r, c int) float64 { return want.at(r, c, false) })
				if !transposed {
					sameBits(t, "product", flatten(one), flatten(want))
				}
			}
		}
	})
}
