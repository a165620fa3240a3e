package models

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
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
	chain, err := newChain(d.Top, Gibbs{SharedNoise: true})
	if err != nil {
		return nil, err
	}
	if len(d.Recognition) > 0 {
		chain.net = d
	}
	for batch := range slices.Chunk(partial, 256) {
		known := dense.Blank(len(batch), whole.Size())
		for r, row := range batch {
			copy(dense.Row(dense.View(known), r), row)
		}
		means, err := d.averageChains(ctx, chain, known)
		if err != nil {
			return nil, err
		}
		for r, row := range batch {
			dense.FillBlanks(row, dense.Row(dense.View(means), r))
		}
	}
	return completed, nil
}

// toMemory passes rows of data and any label up to the associative memory's visible units.
func (d *DBN) toMemory(b *graph.Builder, rows *gorgonia.Node) *gorgonia.Node {
	inputs := d.Inputs().Size()
	data := b.Keep(b.Ops.Columns(rows, units.Span{To: inputs}))
	var labels *gorgonia.Node
	if d.Top.Classes > 0 {
		labels = b.Keep(b.Ops.Columns(rows, units.Span{From: inputs, To: inputs + d.Top.Classes}))
	}
	return d.Top.Memory(b).Join(d.Up(b).Mean(data), labels)
}

// fromMemory passes the memory's visible means down. It draws rows of data and any label, and gives their mean too.
func (d *DBN) fromMemory(b *graph.Builder, memory layers.State) (rows, mean *gorgonia.Node) {
	top, down := d.Top.Memory(b), d.Down(b)
	upper, lowest := down[:len(down)-1], down[len(down)-1]
	data := layers.Given(b, lowest.Units, lowest.Input(upper.Mean(top.Features(memory.VisibleMean))))
	return top.Join(data.Sample(), top.Labels(memory.Visible)), top.Join(data.Mean, top.Labels(memory.VisibleMean))
}

// withLabel is the data units, and then any label units.
func (d *DBN) withLabel() units.Side {
	return slices.Concat(d.Inputs(), d.Top.Visible[len(d.Top.Inputs()):])
}

// averageChains anneals chains for each row, and averages over some more steps. A large model gets fewer chains.
func (d *DBN) averageChains(ctx context.Context, chain *Chain, known *tensor.Dense) (*tensor.Dense, error) {
	const rising, averaged = 32, 16
	size := 0
	for _, p := range d.Parameters() {
		size += p.Value.Size()
	}
	means, logTotals := dense.New(known.Shape()...), slices.Repeat([]float64{math.Inf(-1)}, known.Shape()[0])
	chain.steps = 0
	for range min(max(1_000_000/size, 2), 24) {
		chain.restart(dense.New(known.Shape()...), known)
		// The first step is at β = 0 too, where it draws the blanks exactly.
		logWeights, err := chain.Anneal(ctx, Route{
			Base: dense.New(d.Top.Visible.Size()), Steps: rising + 1,
			Beta: func(step, _ int) float32 { return float32(max(step-1, 0)) / rising },
		})
		if err != nil {
			return nil, err
		}
		found, err := chain.Average(ctx, averaged)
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

// checked returns rows that the net can take, with any blanks completed.
func (d *DBN) checked(ctx context.Context, rows *tensor.Dense) (*tensor.Dense, error) {
	rows, err := CheckPartialRows(rows, d.Inputs())
	if err != nil || !dense.HasBlanks(rows) {
		return rows, err
	}
	return d.Complete(ctx, rows)
}
