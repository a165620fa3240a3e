package models

import (
	"context"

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
	scaled, deviations := dense.Clone(first.Weights), MeanVariances(first.Units, inputs)
	kernel.SquareRoot(deviations, deviations)
	for i := range size {
		kernel.Product(dense.Row(dense.View(scaled), i), dense.Row(dense.View(scaled), i), deviations)
	}
	transposed := &Dense{Weights: dense.Transposed(scaled), Bias: dense.New(size), Units: units.Side{units.Gaussian{Size: size}}}
	return compute(scaled, func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return transposed.Layer(b).Input(x) })
}
