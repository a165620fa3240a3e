package layers

import (
	"gorgonia.org/gorgonia"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/units"
)

// Dense is a directed layer: its units get the input x·Weights + Bias. With binary units
// it is one layer of a logistic belief net.
type Dense struct {
	Builder *graph.Builder
	// Weights is inputs × units.
	Weights, Bias *gorgonia.Node
	Units         units.Side
}

// Input is x·Weights + Bias.
func (d *Dense) Input(x *gorgonia.Node) *gorgonia.Node {
	return d.Builder.Keep(d.Builder.Ops.Affine(x, ops.Map{Weights: d.Weights, Bias: d.Bias}))
}

// Mean is the expected state of the units given x.
func (d *Dense) Mean(x *gorgonia.Node) *gorgonia.Node {
	return d.Builder.Keep(d.Builder.Ops.Affine(x, ops.Map{Weights: d.Weights, Bias: d.Bias, Units: d.Units}))
}

// Sample draws a state of the units given x.
func (d *Dense) Sample(x *gorgonia.Node) *gorgonia.Node {
	return Given(d.Builder, d.Units, d.Input(x)).Sample()
}

// Fwd is Mean, with any error so far.
func (d *Dense) Fwd(x *gorgonia.Node) (*gorgonia.Node, error) {
	return forward(d.Builder, x, d.Mean(x))
}

// forward returns a layer's output in the type of its input, so that a float64 network gets float64 back.
func forward(b *graph.Builder, in, out *gorgonia.Node) (*gorgonia.Node, error) {
	if in != nil {
		out = b.Keep(b.Ops.Cast(out, in.Dtype()))
	}
	return out, b.Err()
}

// Learnables returns the weights and the bias.
func (d *Dense) Learnables() gorgonia.Nodes { return gorgonia.Nodes{d.Weights, d.Bias} }

// Surprise is −log p(state | x), a float64 for each row.
func (d *Dense) Surprise(x, state *gorgonia.Node) *gorgonia.Node {
	return d.Builder.Keep(d.Builder.Ops.CrossEntropy(d.Input(x), state, d.Units))
}

// LearnToPredict declares the delta rule: the gradient of −log p(target | x), averaged over rows.
func (d *Dense) LearnToPredict(x, target *gorgonia.Node) {
	b := d.Builder
	miss := b.Keep(b.Ops.AddScaled(d.Mean(x), target, -1))
	b.Learn(d.Weights, b.Keep(b.Ops.Correlation(x, miss)))
	b.Learn(d.Bias, b.Keep(b.Ops.MeanRow(miss)))
}

// Stack is directed layers, each feeding the next. An empty Stack passes its input on.
type Stack []*Dense

// Mean passes expected states through every layer.
func (s Stack) Mean(x *gorgonia.Node) *gorgonia.Node {
	for _, layer := range s {
		x = layer.Mean(x)
	}
	return x
}

// Sample draws each layer's state from the one before. It returns x and then the states.
func (s Stack) Sample(x *gorgonia.Node) gorgonia.Nodes {
	states := gorgonia.Nodes{x}
	for i, layer := range s {
		states = append(states, layer.Sample(states[i]))
	}
	return states
}

// Fwd is Mean, with any error so far.
func (s Stack) Fwd(x *gorgonia.Node) (*gorgonia.Node, error) {
	if len(s) == 0 {
		return x, nil
	}
	return forward(s[0].Builder, x, s.Mean(x))
}

// Learnables returns the weights and bias of every layer.
func (s Stack) Learnables() (nodes gorgonia.Nodes) {
	for _, layer := range s {
		nodes = append(nodes, layer.Learnables()...)
	}
	return nodes
}
