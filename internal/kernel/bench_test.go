package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// fastest reports the least time of each part, which other load on the machine disturbs least.
func fastest(b *testing.B, names []string, parts ...func()) {
	times := make([][]time.Duration, len(parts))
	for b.Loop() {
		for i, part := range parts {
			start := time.Now()
			part()
			times[i] = append(times[i], time.Since(start))
		}
	}
	for i, name := range names {
		b.ReportMetric(slices.Min(times[i]).Seconds()*1e6, name+"-µs")
	}
}

func randomMatrix(rows, cols int, density float64) Matrix {
	return fill(Dense(Aligned(rows*cols), rows, cols), rand.New(rand.NewPCG(1, 2)), density)
}

// BenchmarkStep makes the calls of one CD-1 step, on data as sparse as MNIST.
func BenchmarkStep(b *testing.B) {
	for _, hidden := range []int{500, 2000} {
		for _, batch := range []int{100, 10} {
			for _, threads := range []int{1, 2} {
				b.Run(fmt.Sprintf("784x%d/batch=%d/threads=%d", hidden, batch, threads), func(b *testing.B) {
					benchmarkStep(b, NewMachine(threads), 784, hidden, batch)
				})
			}
		}
	}
}

func benchmarkStep(b *testing.B, m *Machine, visible, hidden, batch int) {
	w, velocity := randomMatrix(visible, hidden, 1), randomMatrix(visible, hidden, 0)
	Scale(w.Data, w.Data, 0.01)
	v0, v1 := randomMatrix(batch, visible, 0.19), randomMatrix(batch, visible, 0)
	h0, h1, states := randomMatrix(batch, hidden, 0), randomMatrix(batch, hidden, 0), randomMatrix(batch, hidden, 0)
	hiddenBias := slices.Repeat([]float32{-1.4}, hidden) // a fifth of the units are on
	var a Left
	var up, down Right
	var o Outer
	m.PackRight(&up, w, false)
	m.PackRight(&down, w, true)
	pass := func(dst, src Matrix, weights *Right, bias []float32) func() {
		return func() {
			m.PackLeft(&a, src, false)
			m.Multiply(dst, &a, weights, Finish{Bias: bias, Logistic: dst.Cols})
		}
	}
	mean := 1 / float32(batch)
	fastest(b, []string{"1up", "2sample", "3down", "4up", "5pack", "6descend"},
		pass(h0, v0, &up, hiddenBias),
		func() { NewKey(1, 2, 3).Bernoulli(states.Data, h0.Data, 0) },
		pass(v1, states, &down, nil),
		pass(h1, v1, &up, hiddenBias),
		func() { m.PackOuter(&o, []Term{{v0, h0, -mean}, {v1, h1, mean}}) },
		func() {
			m.Descend(State{W: w.Data, Velocity: velocity.Data}, &o, Rule{Rate: 1e-9, Momentum: 0.9}, Copies{Up: &up, Down: &down})
		})
}

// BenchmarkSparsity times a product and a gradient with and without skipping zeros.
func BenchmarkSparsity(b *testing.B) {
	for _, batch := range []int{100, 32} {
		for _, density := range []float64{0.2, 0.3, 0.4, 0.5, 0.6} {
			b.Run(fmt.Sprintf("batch=%d/density=%g", batch, density), func(b *testing.B) {
				x, w, y := randomMatrix(batch, 784, density), randomMatrix(784, 500, 1), randomMatrix(batch, 500, 1)
				var a Left
				var up Right
				var o Outer
				var parts []func()
				for _, sparseBelow := range []float64{0, 2} {
					m := machineOn(Active(), 1, sparseBelow)
					m.PackRight(&up, w, false)
					parts = append(parts,
						func() { m.PackLeft(&a, x, false); m.Multiply(y, &a, &up, Finish{}) },
						func() { m.PackOuter(&o, []Term{{x, y, 1}}); m.Expand(w, &o) })
				}
				fastest(b, []string{"product-dense", "outer-dense", "product-sparse", "outer-sparse"}, parts...)
			})
		}
	}
}

func BenchmarkSlices(b *testing.B) {
	src, dst := randomMatrix(1, 4096, 1).Data, Aligned(4096)
	fastest(b, []string{"sigmoid", "softplusSum", "uniform"},
		func() { Sigmoid(dst, src) }, func() { SoftplusSum(src) }, func() { NewKey(1, 2, 3).Uniform(dst, 0) })
}
