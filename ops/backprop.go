package ops

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/units"
)

// CrossEntropy is −log p(target | input) for each row, as a float64:
//
//	LogPartition(input) − target·input − LogBase(target).
//
// That is the logistic loss for binary units, the softmax loss for categorical ones, and half
// the squared error plus a constant for Gaussian ones. It is differentiable in the input.
func (e *Engine) CrossEntropy(input, target *gorgonia.Node, side units.Side) (*gorgonia.Node, error) {
	s := shapes{op: "cross-entropy"}
	rows, cols := s.matrix("the input", input, anySize, side.Size())
	s.matrix("the target", target, rows, cols)
	if s.err != nil {
		return nil, s.err
	}
	o := e.perCase(s.op, rows, 4*cols, func(in []value, _, r int) float64 {
		return side.LogPartition(in[0].row(r)) - dense.Dot(in[1].row(r), in[0].row(r)) - side.LogBase(in[1].row(r))
	})
	o.differentiable = []bool{true}
	o.gradient = func(in gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
		input, target := in[0], in[1]
		var n nodes
		miss := n.keep(e.AddScaled(n.keep(e.Mean(input, side)), target, -1))
		grads := gorgonia.Nodes{n.keep(e.weighRows(miss, grad, 1)), nil}
		return grads, n.err
	}
	return o.apply(input, target)
}

// Dropout sets each element of x to 0 with probability rate, and divides the others by 1 − rate.
// It is differentiable. Gorgonia's own Dropout has the wrong gradient.
func (e *Engine) Dropout(x *gorgonia.Node, rate float64, random *Random) (*gorgonia.Node, error) {
	s := shapes{op: "dropout"}
	rows, cols := s.matrix("the input", x, anySize, anySize)
	s.random(random)
	if !(rate >= 0 && rate < 1) {
		s.fail("the rate is %g; it must be from 0 to below 1", rate)
	}
	if s.err != nil || rate == 0 {
		return x, s.err
	}
	kept := dense.Filled(float32(1-rate), cols).Float32s()
	mask, err := e.noisy("dropout mask", rows, cols, random, func(out []float32, _ []value, _ int, noise units.Noise) {
		noise.Bernoulli(out, kept)
		kernel.Scale(out, out, float32(1/(1-rate)))
	}).apply(x)
	if err != nil {
		return nil, err
	}
	return e.masked(x, mask)
}

// Jitter adds uniform noise of the given standard deviation to each element of x. It is differentiable.
func (e *Engine) Jitter(x *gorgonia.Node, deviation float64, random *Random) (*gorgonia.Node, error) {
	s := shapes{op: "jitter"}
	rows, cols := s.matrix("the input", x, anySize, anySize)
	if s.random(random); s.err != nil || deviation == 0 {
		return x, s.err
	}
	half := dense.Filled(0.5, cols).Float32s()
	noise, err := e.noisy(s.op, rows, cols, random, func(out []float32, _ []value, _ int, noise units.Noise) {
		noise.Uniform(out)
		kernel.AddScaled(out, half, -1)
	}).apply(x)
	if err != nil {
		return nil, err
	}
	return e.AddScaled(x, noise, deviation*math.Sqrt(12))
}

// masked multiplies by a mask, element by element.
func (e *Engine) masked(x, mask *gorgonia.Node) (*gorgonia.Node, error) {
	o := e.rowwise("dropout", x.Shape()[0], x.Shape()[1], func(out []float32, in []value, r int) {
		x, mask := in[0].row(r)[:len(out)], in[1].row(r)[:len(out)]
		for c := range out {
			out[c] = x[c] * mask[c]
		}
	})
	o.differentiable = []bool{true}
	o.gradient = func(in gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
		mask := in[1]
		inputGrad, err := e.masked(grad, mask)
		return gorgonia.Nodes{inputGrad, nil}, err
	}
	return o.apply(x, mask)
}

// StraightThrough has the value of state, and passes its gradient to mean unchanged. With
// state = Sample(mean), it lets backpropagation through a sampler (Bengio, Léonard and Courville, 2013).
func (e *Engine) StraightThrough(state, mean *gorgonia.Node) (*gorgonia.Node, error) {
	s := shapes{op: "straight through"}
	rows, cols := s.matrix("the state", state, anySize, anySize)
	s.matrix("the mean", mean, rows, cols)
	if s.err != nil {
		return nil, s.err
	}
	o := e.rowwise(s.op, rows, cols, func(out []float32, in []value, r int) { copy(out, in[0].row(r)) })
	o.differentiable = []bool{false, true}
	o.gradient = func(_ gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
		meanGrad, err := e.Scale(grad, 1)
		return gorgonia.Nodes{nil, meanGrad}, err
	}
	return o.apply(state, mean)
}
