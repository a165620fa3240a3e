package models

import (
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/units"
)

// ask checks rows against the units, and computes one result for each.
func ask(rows *tensor.Dense, side units.Side, question func(*graph.Builder, *gorgonia.Node) *gorgonia.Node) (*tensor.Dense, error) {
	rows, err := CheckRows(rows, side)
	if err != nil {
		return nil, err
	}
	return compute(rows, question)
}

// compute is ask for rows that are already checked.
func compute(rows *tensor.Dense, question func(*graph.Builder, *gorgonia.Node) *gorgonia.Node) (*tensor.Dense, error) {
	program, err := graph.NewFrozenProgram(0, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		return gorgonia.Nodes{question(b, in[0])}
	})
	if err != nil {
		return nil, err
	}
	results, err := program.Map(rows)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// perRow unwraps an answer that is one float64 for each row.
func perRow(answer *tensor.Dense, err error) ([]float64, error) {
	if err != nil {
		return nil, err
	}
	return answer.Float64s(), nil
}
