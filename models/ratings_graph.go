package models

import (
	"math"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/layers"
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/units"
)

// entryColumns is the width of the matrices that hold a batch's entries.
const entryColumns = 256

// Batch returns a graph's inputs for some users: the values, units and baseline inputs of their entries,
// and their counts. The entries are padded, so that few sizes occur. Each user's baseline comes from their
// profile, and their entries from asked if that is not nil. It reuses room, an earlier result, if that fits.
func (r *Ratings) Batch(profiles, asked []Profile, room []*tensor.Dense) []*tensor.Dense {
	if asked == nil {
		asked = profiles
	}
	rows, entries := 1, 0
	for _, p := range asked {
		for entries += len(p) / 2; rows*entryColumns < entries; {
			rows *= 2
		}
	}
	if room == nil || room[0].Shape()[0] != rows || room[3].Shape()[0] != len(asked) {
		room = []*tensor.Dense{dense.New(rows, entryColumns), dense.New(rows, entryColumns), dense.New(rows, entryColumns), dense.New(len(asked), 1)}
	}
	values, items, inputs, itemBias, at := room[0].Float32s(), room[1].Float32s(), room[2].Float32s(), r.ItemBias.Float32s(), 0
	for u, p := range asked {
		level := r.level(profiles[u])
		for i := 0; i < len(p); i, at = i+2, at+1 {
			const margin = 0.02 // keeps the baseline's input finite
			mean := min(max(r.fraction(level+float64(itemBias[int(p[i])])), margin), 1-margin)
			values[at], items[at], inputs[at] = float32(trials*r.fraction(float64(p[i+1]))), p[i], float32(math.Log(mean/(1-mean)))
		}
		room[3].Float32s()[u] = float32(len(p) / 2)
	}
	return room
}

// Layer adds the RBM to a graph, for the entries of a Batch whose inputs are in. Their values are in[0].
func (r *Ratings) Layer(b *graph.Builder, in gorgonia.Nodes) layers.Machine {
	return layers.Sparse{
		Builder: b, Weights: b.Parameter("weights", r.Weights), HiddenBias: b.Parameter("hidden bias", r.HiddenBias),
		Presence: ops.Presence{Units: in[1], Counts: in[3]}, Baseline: in[2],
		Visible: units.Side{units.Binomial{Size: entryColumns, Trials: trials}},
	}.Machine(units.Binary(r.HiddenBias.Size()))
}

// Outline implements Outlined.
func (r *Ratings) Outline(b *graph.Builder, _ *gorgonia.Node) *gorgonia.Node {
	var in gorgonia.Nodes
	for i, t := range r.Batch([]Profile{nil}, nil, nil) {
		in = append(in, b.Parameter([]string{"ratings", "items", "baseline", "counts"}[i], t))
	}
	return r.Layer(b, in).VisibleGiven(r.Layer(b, in).HiddenGiven(in[0]).Mean).Mean
}
