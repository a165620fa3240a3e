package models

import (
	"context"
	"math"
	"slices"

	"github.com/pkg/errors"
	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/layers"
	"github.com/deepbelief/deepbelief/units"
)

// Complete is [DBN.Complete] for one layer.
func (r *RBM) Complete(ctx context.Context, rows *tensor.Dense) (*tensor.Dense, error) {
	return r.AsDBN().Complete(ctx, rows)
}

// Complete returns rows with each blank, marked by NaN, replaced by its mean given the row's other cells: for
// discrete units, their probabilities. The rows hold the data units, or those and the label units.
//
// It averages over short chains that are annealed with the known cells clamped. An RBM's chains count by their
// importance weights, so that one caught in a light mode does no harm. In a deep net a step is an up-pass and a down-pass, and
// the chains count alike. Every row meets the same random numbers, so its answer depends on that row alone.
func (d *DBN) Complete(ctx context.Context, rows *tensor.Dense) (*tensor.Dense, error) {
	side, whole := d.Inputs(), d.withLabel()
	if rows, err := dense.Matrix(rows); err == nil && rows.Shape()[1] == whole.Size() {
		side = whole
	}
	rows, err := CheckPartialRows(rows, side)
	if err != nil {
		return nil, err
	}
	completed := dense.Clone(rows)
	var partial [][]float32
	for row := range slices.Chunk(completed.Float32s(), side.Size()) {
		if slices.ContainsFunc(row, dense.IsBlank) {
			partial = append(partial, row)
		}
	}
	program, err := graph.NewFrozenProgram(0, d.refill)
	if err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(partial, 256) {
		known := dense.Blank(len(batch), whole.Size())
		for r, row := range batch {
			copy(dense.Row(dense.View(known), r), row)
		}
		means, err := d.averageChains(ctx, program, known)
		if err != nil {
			return nil, err
		}
		for r, row := range batch {
			dense.FillBlanks(row, dense.Row(dense.View(means), r))
		}
	}
	return completed, nil
}

// refill is one step from the state in[1], clamped to in[0], as β goes from in[2] to in[3]. It gives
// the next state, the mean that it was drawn from, and the gain in log weight.
func (d *DBN) refill(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
	b.Random.Shared = true
	top, inputs := d.Top.Memory(b), d.Inputs().Size()
	state := b.Keep(b.Ops.Clamp(in[0], in[1]))
	data := b.Keep(b.Ops.Columns(state, units.Span{To: inputs}))
	var labels *gorgonia.Node
	if top.Classes > 0 {
		labels = b.Keep(b.Ops.Columns(state, units.Span{From: inputs, To: inputs + top.Classes}))
	}
	tempered := layers.Tempered{RBM: top.RBM, Beta: in[3], Base: b.Parameter("base", dense.New(top.Visible.Size()))}
	path := tempered.Path(top.Join(d.Up(b).Mean(data), labels))
	v := tempered.VisibleMean(top.SampleHidden(tempered.HiddenMeanOf(path.Input)))
	mean := top.Join(d.Down(b).Mean(top.Features(v)), top.Labels(v))
	return gorgonia.Nodes{b.Keep(b.Ops.Sample(mean, d.withLabel(), b.Random)), mean, b.Keep(b.Ops.Gain(path, in[2], in[3]))}
}

// withLabel is the data units, and then any label units.
func (d *DBN) withLabel() units.Side {
	return slices.Concat(d.Inputs(), d.Top.Visible[len(d.Top.Inputs()):])
}

// averageChains runs fewer chains for a large model.
func (d *DBN) averageChains(ctx context.Context, program *graph.Program, known *tensor.Dense) (*tensor.Dense, error) {
	size := 0
	for _, p := range d.Parameters() {
		size += p.Value.Size()
	}
	means, logTotals := dense.New(known.Shape()...), slices.Repeat([]float64{math.Inf(-1)}, known.Shape()[0])
	program.Seek(0)
	for range min(max(1_000_000/size, 2), 24) {
		if err := ctx.Err(); err != nil {
			return nil, errors.WithStack(err)
		}
		found, logWeights, err := annealedMeans(program, known)
		if err != nil {
			return nil, err
		}
		if len(d.Recognition) > 0 {
			clear(logWeights)
		}
		for r, logWeight := range logWeights {
			logTotals[r] = floats.LogSumExp([]float64{logTotals[r], logWeight})
			mean, share := dense.Row(dense.View(means), r), math.Exp(logWeight-logTotals[r])
			for c, x := range dense.Row(dense.View(found), r) {
				mean[c] += float32(share * float64(x-mean[c]))
			}
		}
	}
	return means, nil
}

// annealedMeans runs one chain for each row from β = 0 to 1, and then averages over some more steps.
func annealedMeans(program *graph.Program, known *tensor.Dense) (means *tensor.Dense, logWeights []float64, err error) {
	const rising, kept = 32, 16
	state, from, to := dense.New(known.Shape()...), dense.New(1, 1), dense.New(1, 1)
	means, logWeights = dense.New(known.Shape()...), make([]float64, known.Shape()[0])
	for step := range rising + kept {
		from.Float32s()[0], to.Float32s()[0] = to.Float32s()[0], min(1, float32(step)/rising)
		out, err := program.Run(known, state, from, to)
		if err != nil {
			return nil, nil, err
		}
		floats.Add(logWeights, out[2].Float64s())
		if copy(state.Float32s(), out[0].Float32s()); step >= rising {
			kernel.AddScaled(means.Float32s(), out[1].Float32s(), 1.0/kept)
		}
	}
	return means, logWeights, nil
}

// checked returns rows that the net can take, with any blanks completed.
func (d *DBN) checked(ctx context.Context, rows *tensor.Dense) (*tensor.Dense, error) {
	rows, err := CheckPartialRows(rows, d.Inputs())
	if err != nil || !dense.HasBlanks(rows) {
		return rows, err
	}
	return d.Complete(ctx, rows)
}
