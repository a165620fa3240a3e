package layers

import (
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/units"
)

// Convolution is the Coupling that applies the same filters to every patch of an image. The hidden side has a unit
// for each filter, patch after patch. Up, Down and Learn are each an unfolding and one product.
type Convolution struct {
	Builder *graph.Builder
	Patches ops.Patches
	// Filters has a row for each cell of a patch, and a column for each filter. VisibleBias has an element for each
	// channel, and HiddenBias one for each filter.
	Filters, VisibleBias, HiddenBias *gorgonia.Node

	// unfolded remembers each image's patches, which Up and Learn share.
	unfolded map[*gorgonia.Node]*gorgonia.Node
}

func (c *Convolution) filters() int {
	_, count := ops.ShapeOf(c.Filters)
	return count
}

func (c *Convolution) unfold(v *gorgonia.Node) *gorgonia.Node {
	if c.unfolded == nil {
		c.unfolded = map[*gorgonia.Node]*gorgonia.Node{}
	}
	if c.unfolded[v] == nil {
		c.unfolded[v] = c.Builder.Keep(c.Builder.Ops.Unfold(v, c.Patches))
	}
	return c.unfolded[v]
}

// responses is Up with a row for each patch.
func (c *Convolution) responses(v *gorgonia.Node) *gorgonia.Node {
	b := c.Builder
	return b.Keep(b.Ops.Affine(c.unfold(v), ops.Map{Weights: c.Filters, Bias: c.HiddenBias}))
}

func (c *Convolution) byPatch(h *gorgonia.Node) *gorgonia.Node {
	return c.Builder.Keep(c.Builder.Ops.Reshape(h, c.filters()))
}

// Up is each filter's response to each patch, plus its bias.
func (c *Convolution) Up(v *gorgonia.Node) *gorgonia.Node {
	return c.Builder.Keep(c.Builder.Ops.Reshape(c.responses(v), c.Patches.Count()*c.filters()))
}

// Down adds up a copy of its filter for each hidden unit, and each channel's bias.
func (c *Convolution) Down(h *gorgonia.Node) *gorgonia.Node {
	b := c.Builder
	patches := b.Keep(b.Ops.Affine(c.byPatch(h), ops.Map{Weights: c.Filters, Transposed: true}))
	return b.Keep(b.Ops.Fold(patches, b.Keep(c.byChannel().spread(c.VisibleBias)), c.Patches))
}

// Biases implements Biased.
func (c *Convolution) Biases() (visible, hidden *gorgonia.Node) {
	b := c.Builder
	return b.Keep(c.byChannel().spread(c.VisibleBias)), b.Keep(c.byFilter().spread(c.HiddenBias))
}

// Learn implements Coupling. Each parameter's statistics are summed over all the places that share it.
func (c *Convolution) Learn(phases ...ops.Weighted) {
	b := c.Builder
	byPatch := make([]ops.Weighted, len(phases))
	for i, p := range phases {
		byPatch[i].Phase = ops.Phase{Visible: c.unfold(p.Visible), Hidden: c.byPatch(p.Hidden)}
		byPatch[i].Weight = p.Weight * float64(c.Patches.Count())
	}
	b.Learn(c.Filters, b.Keep(b.Ops.PhaseSum(byPatch...)))
	b.Learn(c.VisibleBias, b.Keep(c.byChannel().collect(b.Keep(b.Ops.VisibleSum(phases...)))))
	b.Learn(c.HiddenBias, b.Keep(c.byFilter().collect(b.Keep(b.Ops.HiddenSum(phases...)))))
}

func (c *Convolution) byChannel() sharing {
	s := sharing{engine: c.Builder.Ops, biases: c.Patches.Channels, units: c.Patches.Cells(), run: 1}
	if c.Patches.ChannelsFirst {
		s.run = c.Patches.Height * c.Patches.Width
	}
	return s
}

func (c *Convolution) byFilter() sharing {
	return sharing{engine: c.Builder.Ops, biases: c.filters(), units: c.Patches.Count() * c.filters(), run: 1}
}

// sharing gives a few biases to many units: each to a run of them in turn, round and round.
type sharing struct {
	engine             *ops.Engine
	biases, units, run int
}

func (s sharing) each(visit func(bias, unit int)) {
	for unit := 0; unit < s.units; {
		for bias := range s.biases {
			for range s.run {
				visit(bias, unit)
				unit++
			}
		}
	}
}

// spread is each unit's bias. It is differentiable.
func (s sharing) spread(biases *gorgonia.Node) (*gorgonia.Node, error) {
	return s.engine.Apply(ops.Custom{
		Name: "shared bias", Shape: tensor.Shape{s.units},
		Forward: func(call *ops.Call) error {
			s.each(func(bias, unit int) { call.Out.Float32s[unit] = call.In[0].Float32s[bias] })
			return nil
		},
		Gradient: func(_ gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
			collected, err := s.collect(grad)
			return gorgonia.Nodes{collected}, err
		},
	}, biases)
}

// collect is the transpose of spread: each bias's sum over its units.
func (s sharing) collect(perUnit *gorgonia.Node) (*gorgonia.Node, error) {
	return s.engine.Apply(ops.Custom{
		Name: "sum over positions", Shape: tensor.Shape{s.biases},
		Forward: func(call *ops.Call) error {
			clear(call.Out.Float32s)
			s.each(func(bias, unit int) { call.Out.Float32s[bias] += call.In[0].Float32s[unit] })
			return nil
		},
	}, perUnit)
}

// PoolingBlocks is the blocks of hidden units for that many filters.
func PoolingBlocks(p ops.Patches, filters int) units.Pooled {
	down, across := p.Blocks()
	return units.Pooled{Blocks: down * across * filters, Members: p.Pool * p.Pool}
}

// DetectionUnits is the hidden side for that many filters: plain binary units if there is no pooling.
func DetectionUnits(p ops.Patches, filters int) units.Side {
	blocks := PoolingBlocks(p, filters)
	if blocks.Members == 1 {
		return units.Binary(blocks.Blocks)
	}
	return units.Side{blocks}
}
