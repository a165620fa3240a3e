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
	stream := random.newStream()
	var noise units.Noise
	// The gradient is dropped by the same op, with the numbers of the last forward run.
	var drop func() *op
	drop = func() *op {
		o := e.rowwise(s.op, rows, cols, func(out []float32, in []value, r int) {
			noise.Skip(random.position(r, cols)).Dropout(out, in[0].row(r), float32(1-rate))
		})
		o.differentiable = []bool{true}
		o.gradient = func(_ gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
			inputGrad, err := drop().apply(grad)
			return gorgonia.Nodes{inputGrad}, err
		}
		return o
	}
	return drop().preceded(func([]value) { noise = stream.next() }).apply(x)
}

// Jitter adds uniform noise of the given standard deviation to each element of x. It is differentiable.
func (e *Engine) Jitter(x *gorgonia.Node, deviation float64, random *Random) (*gorgonia.Node, error) {
	s := shapes{op: "jitter"}
	rows, cols := s.matrix("the input", x, anySize, anySize)
	s.random(random)
	if s.err != nil || deviation == 0 {
		return x, s.err
	}
	noise, err := e.noisy(s.op, rows, cols, random, func(out []float32, _ []value, _ int, noise units.Noise) {
		noise.Uniform(out)
		kernel.Linear(out, out, 1, -0.5)
	}).apply(x)
	if err != nil {
		return nil, err
	}
	return e.AddScaled(x, noise, deviation*math.Sqrt(12))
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
