package models

import (
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/units"
)

// Arrays returns a model's parameters by name, as its file has them: without any history.
func Arrays(m Model) map[string]*tensor.Dense {
	m, _ = split(m)
	arrays := map[string]*tensor.Dense{}
	for _, p := range stored(m) {
		arrays[p.Name] = dense.Clone(p.Value)
	}
	return arrays
}

// RBMFromArrays makes a binary RBM from arrays named weights, visible_bias and hidden_bias.
// The weights are visible × hidden, or hidden × visible if the biases show that they are.
func RBMFromArrays(arrays map[string]*tensor.Dense) (*RBM, error) {
	var found [3]*tensor.Dense
	for i, p := range new(RBM).Parameters() {
		if arrays[p.Name] == nil {
			return nil, errors.Errorf("there is no array named %s; the arrays are: %s",
				p.Name, strings.Join(slices.Sorted(maps.Keys(arrays)), ", "))
		}
		plain, err := dense.Plain(arrays[p.Name])
		if err != nil {
			return nil, errors.Wrap(err, p.Name)
		}
		found[i] = dense.Clone(plain)
	}
	visible, hidden := found[1].Float32s(), found[2].Float32s()
	r := &RBM{
		Visible: units.Binary(len(visible)), Hidden: units.Binary(len(hidden)),
		Weights: found[0], VisibleBias: dense.Wrap(visible, len(visible)), HiddenBias: dense.Wrap(hidden, len(hidden)),
	}
	if len(visible) != len(hidden) && slices.Equal(r.Weights.Shape(), tensor.Shape{len(hidden), len(visible)}) {
		r.Weights = dense.Transposed(r.Weights)
	}
	return r, r.Validate()
}
