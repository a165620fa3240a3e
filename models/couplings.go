package models

import (
	"context"
	"math"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/units"
)

// Couplings returns the square matrix of how the first hidden layer ties each two units below it, which for an
// RBM include any label's. It is the second derivative of −F, averaged over the model's samples:
//
//	Jᵢₖ = Σⱼ Wᵢⱼ Wₖⱼ · E[Var(hⱼ | v)].
func (d *DBN) Couplings(ctx context.Context, seed uint64) (*tensor.Dense, error) {
	const samples, steps, mostUnits = 100, 200, 1 << 14
	first, _ := d.Top.Untied()
	if len(d.Recognition) > 0 {
		first = d.Recognition[0]
	}
	size := first.Weights.Shape()[0]
	if size > mostUnits {
		return nil, errors.Errorf("the model has %d visible units; the limit for couplings is %d", size, mostUnits)
	}
	g := Generation{Count: samples, Steps: steps, Seed: seed}
	chain, err := d.memoryChain(ctx, &g)
	if err != nil {
		return nil, err
	}
	rows := chain.state
	if len(d.Recognition) > 0 {
		rows, err = d.downPass(chain, g)
		if err != nil {
			return nil, err
		}
	}
	inputs, err := compute(rows, func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return first.Layer(b).Input(x) })
	if err != nil {
		return nil, err
	}
	scaled, deviations := dense.Clone(first.Weights), meanDeviations(first.Units, inputs)
	for i := range size {
		kernel.Product(dense.Row(dense.View(scaled), i), dense.Row(dense.View(scaled), i), deviations)
	}
	transposed := &Dense{Weights: dense.Transposed(scaled), Bias: dense.New(size), Units: units.Side{units.Gaussian{Size: size}}}
	return compute(scaled, func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return transposed.Layer(b).Input(x) })
}

// meanDeviations is the root of each unit's mean variance under those inputs. A unit's variance is the
// slope of its mean, so a central difference serves any kind.
func meanDeviations(side units.Side, inputs *tensor.Dense) []float32 {
	const step = 0.05
	matrix := dense.View(inputs)
	deviations, means := make([]float32, matrix.Cols), make([]float32, matrix.Cols)
	for r := range matrix.Rows {
		for _, sign := range []float32{1, -1} {
			kernel.Linear(means, dense.Row(matrix, r), 1, sign*step)
			side.Mean(means, means)
			kernel.AddScaled(deviations, means, sign/(2*step*float32(matrix.Rows)))
		}
	}
	for j, variance := range deviations {
		deviations[j] = float32(math.Sqrt(float64(max(variance, 0))))
	}
	return deviations
}
