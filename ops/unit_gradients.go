package ops

import (
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/units"
)

// UnitTerm is what a side does in one phase, with one case in each row, and that phase's weight
// in a sum. It gives the side's State if that is known, and otherwise its total Input.
type UnitTerm struct {
	State, Input *gorgonia.Node
	Weight       float64
}

// UnitGradients is Σ weight·⟨∂LogBase/∂θ⟩ over the terms, with a node for each θ of side.Parameters().
// Each mean is over that term's own rows. Given an input, a group that is [units.Averaging] gives its
// exact expectation, and any other draws a state. With weight 1 for the model's phase and −1 for the
// data's, this is the gradient of the negative log-likelihood.
func (e *Engine) UnitGradients(side units.Side, random *Random, terms ...UnitTerm) (gorgonia.Nodes, error) {
	parameters := side.Parameters()
	if len(parameters) == 0 {
		return nil, nil
	}
	s := shapes{op: "unit gradients"}
	s.some(len(terms))
	inputs := make(gorgonia.Nodes, len(terms))
	for i, term := range terms {
		if (term.State == nil) == (term.Input == nil) {
			s.fail("term %d must have either a state or an input", i+1)
		}
		inputs[i] = term.State
		if term.Input != nil {
			inputs[i] = term.Input
		}
		s.matrix("the activity", inputs[i], anySize, side.Size())
	}
	s.random(random)
	if s.err != nil {
		return nil, s.err
	}

	var n nodes
	var gradients gorgonia.Nodes
	for group, span := range side.Groups() {
		learnable, ok := group.(units.Learnable)
		if !ok {
			continue
		}
		joined := n.keep(e.groupGradient(group, span, terms, inputs, random))
		if n.err != nil {
			return nil, n.err
		}
		from := 0
		for _, p := range learnable.Parameters() {
			gradients = append(gradients, n.keep(partOf(joined, from, p.Value.Shape())))
			from += p.Value.Size()
		}
	}
	return gradients, n.err
}

// gradientBlock is the sum over some rows of one term. Blocks do not depend on the
// number of threads, and are added up in order, so the total does not either.
type gradientBlock struct {
	term, from, to int
	joined         []float32   // the sums of all parameters, end to end
	sums           [][]float32 // the same memory, parameter by parameter
}

func newGradientBlocks(parameters []units.Parameter, inputs gorgonia.Nodes) []gradientBlock {
	const blocksPerTerm, leastRows = 8, 16
	size := 0
	for _, p := range parameters {
		size += p.Value.Size()
	}
	var blocks []gradientBlock
	for term, input := range inputs {
		rows := input.Shape()[0]
		share := max(leastRows, (rows+blocksPerTerm-1)/blocksPerTerm)
		for from := 0; from < rows; from += share {
			block := gradientBlock{term: term, from: from, to: min(rows, from+share), joined: kernel.Aligned(size)}
			rest := block.joined
			for _, p := range parameters {
				block.sums = append(block.sums, rest[:p.Value.Size()])
				rest = rest[p.Value.Size():]
			}
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// groupGradient is the gradients of one Learnable group's parameters, end to end in a vector.
func (e *Engine) groupGradient(
	group units.Group, span units.Span, terms []UnitTerm, inputs gorgonia.Nodes, random *Random,
) (*gorgonia.Node, error) {
	learnable := group.(units.Learnable)
	averaging, averages := group.(units.Averaging)
	blocks := newGradientBlocks(learnable.Parameters(), inputs)
	width := span.To - span.From
	states := e.scratch(width)
	streams := make([]*stream, len(terms))
	for i := range streams {
		streams[i] = random.newStream()
	}
	noises := make([]units.Noise, len(terms))

	addRow := func(block gradientBlock, worker, r int, activity []float32) {
		switch {
		case terms[block.term].State != nil:
			learnable.AddGradient(block.sums, activity)
		case averages:
			averaging.AddMeanGradient(block.sums, activity)
		default:
			units.Side{group}.Draw(states[worker], activity, noises[block.term].Skip(random.position(r, width)))
			learnable.AddGradient(block.sums, states[worker])
		}
	}
	o := op{name: "unit gradient", shape: tensor.Shape{len(blocks[0].joined)}}
	o.run = func(out value, in []value) {
		for i, stream := range streams {
			noises[i] = stream.next()
		}
		e.eachRow(len(blocks), 4*width*blocks[0].to, func(worker, b int) {
			block := blocks[b]
			clear(block.joined)
			for r := block.from; r < block.to; r++ {
				addRow(block, worker, r, span.Of(in[block.term].row(r)))
			}
		})
		clear(out.Data)
		for _, block := range blocks {
			kernel.AddScaled(out.Data, block.joined, float32(terms[block.term].Weight)*perRow(inputs[block.term]))
		}
	}
	return o.apply(inputs...)
}

// partOf copies the elements of a vector, from an index on, into a tensor of the given shape.
func partOf(vector *gorgonia.Node, from int, shape tensor.Shape) (*gorgonia.Node, error) {
	o := op{name: "part", shape: shape.Clone()}
	o.run = func(out value, in []value) { copy(out.Data, in[0].Data[from:]) }
	return o.apply(vector)
}
