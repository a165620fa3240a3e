package graph

import (
	"strings"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/ops"
)

// compiled is a Program's graph for one batch size.
type compiled struct {
	builder         *Builder
	machine         gorgonia.VM
	inputs, outputs gorgonia.Nodes
	results         []*tensor.Dense
	gradients       []gorgonia.ValueGrad
}

func compile(engine *ops.Engine, seed uint64, build Build, inputs []*tensor.Dense) (*compiled, error) {
	c, err := buildDistinct(engine, seed, build, inputs)
	if err != nil {
		return nil, err
	}
	b := c.builder
	wanted := append(gorgonia.Nodes{}, c.outputs...)
	for _, l := range b.learned {
		gradient, err := engine.Gradient(l.parameter.Value().(*tensor.Dense), l.gradient)
		if err != nil {
			return nil, errors.Wrap(err, l.parameter.Name())
		}
		c.gradients = append(c.gradients, gradient)
		wanted = append(wanted, l.gradient)
	}
	for _, carry := range b.carried {
		if !carry.state.Shape().Eq(carry.next.Shape()) {
			return nil, errors.Errorf("%s has shape %v, but its next value has shape %v",
				carry.state.Name(), carry.state.Shape(), carry.next.Shape())
		}
		wanted = append(wanted, carry.next)
	}
	ops.Optimise(b.graph, wanted)

	program, registers, err := gorgonia.Compile(b.graph)
	if err != nil {
		return nil, errors.Wrap(err, "compiling the graph")
	}
	c.machine = gorgonia.NewTapeMachine(b.graph, gorgonia.WithPrecompiled(program, registers))
	c.results = make([]*tensor.Dense, len(c.outputs))
	return c, nil
}

// buildDistinct builds a graph in which no two nodes share a hash. Gorgonia's compiler takes equal
// 32-bit hashes for equal nodes; renaming the inputs changes every hash.
func buildDistinct(engine *ops.Engine, seed uint64, build Build, inputs []*tensor.Dense) (*compiled, error) {
	for attempt := range 8 {
		b := newBuilder(gorgonia.NewGraph(), engine, seed)
		b.holdsWeights, b.suffix = true, strings.Repeat("'", attempt)
		c := &compiled{builder: b}
		for _, input := range inputs {
			c.inputs = append(c.inputs, b.input("input", input))
		}
		if c.outputs = build(b, c.inputs); b.err != nil {
			return nil, b.err
		}
		if hashesDiffer(b.graph) {
			return c, nil
		}
	}
	return nil, errors.New("two nodes of the graph have the same hash")
}

func hashesDiffer(g *gorgonia.ExprGraph) bool {
	seen := map[uint32]*gorgonia.Node{}
	for _, node := range g.AllNodes() {
		if other, ok := seen[node.Hashcode()]; ok && other != node {
			return false
		}
		seen[node.Hashcode()] = node
	}
	return true
}

func (c *compiled) run(inputs []*tensor.Dense) ([]*tensor.Dense, error) {
	if len(inputs) != len(c.inputs) {
		return nil, errors.Errorf("got %d inputs; the program has %d", len(inputs), len(c.inputs))
	}
	for i, input := range inputs {
		if err := gorgonia.Let(c.inputs[i], input); err != nil {
			return nil, errors.Wrapf(err, "input %d", i+1)
		}
	}
	// Without Reset, RunAll does nothing and reports success.
	c.machine.Reset()
	if err := c.machine.RunAll(); err != nil {
		return nil, errors.WithStack(err)
	}
	// Gorgonia's own Set is not ordered after the nodes that read the old value.
	for _, carry := range c.builder.carried {
		copy(carry.state.Value().(*tensor.Dense).Raw, carry.next.Value().(*tensor.Dense).Raw)
	}
	for i, output := range c.outputs {
		result, ok := output.Value().(*tensor.Dense)
		if !ok {
			result = tensor.New(tensor.FromScalar(output.Value().Data()))
		}
		c.results[i] = result
	}
	return c.results, nil
}
