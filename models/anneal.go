package models

import (
	"cmp"
	"context"
	"slices"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/ops"
)

// Annealing says how a machine settles. The zero value searches for its lowest energy.
type Annealing struct {
	// Temperatures has one for each sweep. Nil means Quenched(Geometric(Scale(), Sweeps())).
	Temperatures []float64
	// Rule is Metropolis if empty.
	Rule ops.UpdateRule
	// Start, if not nil, has a row of states of all the units for each replica, with NaN for a random one.
	// Clamp is alike, and its cells that are not NaN are held.
	Start, Clamp *tensor.Dense
	// Replicas is their number when there is neither Start nor Clamp. Zero means 128.
	Replicas int
	Seed     uint64
	// OnProgress, if set, is called up to 100 times, with the sweeps done and each replica's energy.
	OnProgress func(sweeps int, energies []float64)
}

// Settle runs replicas of the machine through a schedule of temperatures, and returns their last states.
func (m *Boltzmann) Settle(ctx context.Context, a Annealing) (*tensor.Dense, error) {
	state, err := m.prepare(&a)
	if err != nil {
		return nil, err
	}
	// The schedule is the first input, so a graph is compiled for each length of piece.
	program, err := graph.NewFrozenProgram(a.Seed, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		var known *gorgonia.Node
		if a.Clamp != nil {
			known = b.Parameter("clamp", a.Clamp)
		}
		network, now := m.Layer(b), b.Parameter("state", state)
		next := b.Keep(b.Ops.Sweep(network, now, known, in[0], cmp.Or(a.Rule, ops.Metropolis), b.Random))
		b.Carry(now, next)
		if a.OnProgress == nil {
			return nil
		}
		return gorgonia.Nodes{b.Keep(b.Ops.PairwiseEnergy(network, next))}
	})
	if err != nil {
		return nil, err
	}
	done := 0
	for piece := range slices.Chunk(a.Temperatures, max(50, (len(a.Temperatures)+99)/100)) {
		if err := ctx.Err(); err != nil {
			return nil, errors.WithStack(err)
		}
		out, err := program.Run(dense.Narrowed(piece))
		if err != nil {
			return nil, err
		}
		if done += len(piece); a.OnProgress != nil {
			a.OnProgress(done, slices.Clone(out[0].Float64s()))
		}
	}
	return state, nil
}

// prepare fills in the defaults, and returns the first states.
func (m *Boltzmann) prepare(a *Annealing) (state *tensor.Dense, err error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	if a.Temperatures == nil {
		hot, cold := m.Scale()
		a.Temperatures = Quenched(Geometric(hot, cold, m.Sweeps()))
	}
	if err := CheckTemperatures(a.Temperatures); err != nil {
		return nil, err
	}
	most := MaxGenerated / m.Size()
	a.Replicas = cmp.Or(a.Replicas, min(2*ops.Replicas, most))
	if a.Clamp != nil {
		if a.Clamp, err = m.CheckStates(a.Clamp, m.Size(), true); err != nil {
			return nil, errors.Wrap(err, "the clamp")
		}
		a.Replicas = a.Clamp.Shape()[0]
	}
	if a.Start != nil {
		if state, err = m.CheckStates(a.Start, m.Size(), true); err != nil {
			return nil, errors.Wrap(err, "the start")
		}
		return dense.Clone(state), nil
	}
	if a.Replicas < 1 || a.Replicas > most {
		return nil, errors.Errorf("there are %d replicas; for this machine there must be 1 to %d", a.Replicas, most)
	}
	return dense.Blank(a.Replicas, m.Size()), nil
}

// Complete recalls the blank cells, marked by NaN, of rows of visible states. It clamps the others,
// anneals 64 replicas to temperature 1, and gives their mean. A row's answer depends on that row alone.
func (m *Boltzmann) Complete(ctx context.Context, rows *tensor.Dense) (*tensor.Dense, error) {
	rows, err := m.CheckStates(rows, m.Visible, true)
	if err := cmp.Or(err, m.Validate()); err != nil {
		return nil, err
	}
	hot, _ := m.Scale()
	schedule := dense.Narrowed(Geometric(max(2, hot), 1, 200))
	program, err := graph.NewFrozenProgram(0, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		b.Random.Shared = true
		known := b.Keep(b.Ops.Repeat(m.WithHidden(b, in[0]), ops.Replicas))
		return gorgonia.Nodes{b.Keep(b.Ops.Sweep(m.Layer(b), known, known, b.Parameter("temperatures", schedule), ops.Gibbs, b.Random))}
	})
	if err != nil {
		return nil, err
	}
	means := dense.New(rows.Shape()...)
	const together = 16
	for from := 0; from < rows.Shape()[0] && ctx.Err() == nil; from += together {
		batch := dense.Rows(rows, from, min(from+together, rows.Shape()[0]))
		program.Seek(0)
		out, err := program.Run(batch)
		if err != nil {
			return nil, err
		}
		for r := range batch.Shape()[0] {
			replicas := dense.View(dense.Rows(out[0], r*ops.Replicas, (r+1)*ops.Replicas))
			replicas.Cols = m.Visible
			kernel.AddRows(dense.Row(dense.View(means), from+r), replicas, 1.0/ops.Replicas)
		}
	}
	return means, errors.WithStack(ctx.Err())
}
