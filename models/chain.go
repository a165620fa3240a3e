package models

import (
	"context"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/ops"
)

// Gibbs holds the settings of a Chain. The zero value is a free chain at temperature 1.
type Gibbs struct {
	Seed uint64
	// Temperature is T in p ∝ exp(−E/T). Zero means 1.
	Temperature float64
	// Clamp, if not nil, has the shape of the start. Its NaN cells are free, and the rest are held.
	Clamp *tensor.Dense
}

// Chain is a batch of Markov chains that alternate between an RBM's hidden and visible units.
// It serves one goroutine at a time.
type Chain struct {
	program            *graph.Program
	clamp, state, mean *tensor.Dense
}

// NewChain starts a chain at each visible row of start.
func (r *RBM) NewChain(start *tensor.Dense, g Gibbs) (*Chain, error) {
	if g.Temperature == 0 {
		g.Temperature = 1
	}
	if err := ops.CheckTemperature(g.Temperature); err != nil {
		return nil, err
	}
	start, err := CheckRows(start, r.Visible)
	if err != nil {
		return nil, errors.Wrap(err, "the chain's start")
	}
	c := &Chain{state: dense.Clone(start), clamp: dense.Blank(start.Shape()...)}
	if g.Clamp != nil {
		if err := c.hold(r, g.Clamp); err != nil {
			return nil, errors.Wrap(err, "the chain's clamp")
		}
	}
	c.mean = dense.Clone(c.state)
	c.program, err = graph.NewFrozenProgram(g.Seed, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		state := b.Parameter("state", c.state)
		next, mean := r.Layer(b).Gibbs(state, g.Temperature)
		if g.Clamp != nil {
			next, mean = b.Keep(b.Ops.Clamp(in[0], next)), b.Keep(b.Ops.Clamp(in[0], mean))
		}
		b.Carry(state, next)
		return gorgonia.Nodes{mean}
	})
	return c, err
}

func (c *Chain) hold(r *RBM, clamp *tensor.Dense) error {
	clamp, err := dense.Matrix(clamp)
	if err != nil {
		return err
	}
	if !clamp.Shape().Eq(c.state.Shape()) {
		return errors.Errorf("it has shape %v; the start has %v", clamp.Shape(), c.state.Shape())
	}
	c.clamp = dense.Clone(clamp)
	state := c.state.Float32s()
	for i, x := range c.clamp.Float32s() {
		if !dense.IsBlank(x) {
			state[i] = x
		}
	}
	_, err = CheckRows(c.state, r.Visible)
	return err
}

// Run takes the given number of steps.
func (c *Chain) Run(ctx context.Context, steps int) error {
	c.program.Release() // the RBM may have been trained since the last call
	for range steps {
		if err := ctx.Err(); err != nil {
			return errors.WithStack(err)
		}
		out, err := c.program.Run(c.clamp)
		if err != nil {
			return err
		}
		c.mean = out[0]
	}
	return nil
}

// State returns the visible states.
func (c *Chain) State() *tensor.Dense { return dense.Clone(c.state) }

// Mean returns the means that the visible states were drawn from.
func (c *Chain) Mean() *tensor.Dense { return dense.Clone(c.mean) }
