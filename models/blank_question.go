package models

import (
	"context"
	"math"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/units"
)

var blank = float32(math.NaN())

// blankQuestion says what is wanted of a row's blanks. With no unit and no draws, it is the row with their means.
type blankQuestion struct {
	// unit, unless it is noUnit, asks for the ends of that unit's interval of this probability.
	unit        int
	probability float64
	// draws, if above 0, asks for that many copies of the row with the blanks drawn.
	draws int
	seed  uint64
	// independent gives each row random numbers of its own. Otherwise all rows meet the same.
	independent bool
}

// width is that of the answer for a row of that width.
func (q blankQuestion) width(row int) int {
	if q.unit != noUnit {
		return len(q.levels())
	}
	return row * max(q.draws, 1)
}

func (q blankQuestion) levels() []float64 {
	return []float64{(1 - q.probability) / 2, (1 + q.probability) / 2}
}

// noise is for draw k of row r.
func (q blankQuestion) noise(r, k int) units.Noise {
	if !q.independent {
		r = 0
	}
	return units.NewNoise(q.seed, startStream+uint64(k), uint64(r))
}

// place is a number from 0 to 1, which picks a term or a chain. A row's draws each have a part of that range.
func (q blankQuestion) place(r, k int) float64 {
	var uniform [1]float32
	q.noise(r, k).Uniform(uniform[:])
	return (float64(k) + float64(uniform[0])) / float64(q.draws)
}

// inferExactly answers for whole visible rows. A row whose sum would be too long gets nil.
func (r *RBM) inferExactly(ctx context.Context, rows [][]float32, q blankQuestion) ([][]float32, error) {
	partial := dense.Wrap(slices.Concat(rows...), len(rows), r.Visible.Size())
	known, numbers := dense.Clone(partial), dense.New(len(rows), 1)
	dense.FillBlanks(known.Float32s(), make([]float32, known.Size()))
	for i := range rows {
		numbers.Float32s()[i] = float32(i)
	}
	build := func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		partial, known, numbers := in[0], in[1], in[2]
		hiddenInput := r.Layer(b).Coupling.Up(known)
		op := ops.Custom{
			Name: "exact blanks", Shape: tensor.Shape{partial.Shape()[0], q.width(r.Visible.Size())},
			Forward: func(call *ops.Call) error { return r.sumRows(call, q, b.Ops.Threads()) },
		}
		return gorgonia.Nodes{b.Keep(b.Ops.Apply(op, partial, hiddenInput, numbers))}
	}
	results, err := Ask(ctx, r, q, build, partial, known, numbers)
	if err != nil {
		return nil, err
	}
	answers := make([][]float32, len(rows))
	for i := range answers {
		answer := dense.Row(dense.View(results[0]), i)
		if !dense.IsBlank(answer[0]) {
			answers[i] = answer
		}
	}
	return answers, nil
}

// sumRows is the op of inferExactly. It begins an answer that it cannot give with a blank.
func (r *RBM) sumRows(call *ops.Call, q blankQuestion, threads int) error {
	const usualCost = 1 << 12
	partial, hiddenInput, numbers := call.In[0], call.In[1], call.In[2]
	sums := make([]*exactSum, threads)
	call.Parallel(partial.Rows, usualCost, func(worker ops.Worker, i int) {
		if sums[worker.Index] == nil {
			sums[worker.Index] = newExactSum(r, q.unit)
		}
		sum, row, answer := sums[worker.Index], partial.Row(i), call.Out.Row(i)
		if !sum.plan(row) {
			answer[0] = blank
			return
		}
		sum.solve(hiddenInput.Row(i))
		q.fromSum(answer, sum, row, int(numbers.Row(i)[0]))
	})
	return nil
}

// fromSum writes the answer for row r.
func (q blankQuestion) fromSum(answer []float32, sum *exactSum, row []float32, r int) {
	switch {
	case q.unit != noUnit:
		sum.marginal().quantiles(answer, q.levels())
	case q.draws > 0:
		for k, drawn := range slices.Collect(slices.Chunk(answer, len(row))) {
			copy(drawn, row)
			sum.draw(drawn, q.place(r, k), q.noise(r, k).Skip(1))
		}
	default:
		copy(answer, row)
		sum.fillMeans(answer)
	}
}
