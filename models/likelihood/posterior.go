package likelihood

import (
	"math"
	"slices"

	"github.com/pkg/errors"
	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models"
)

// Distribution returns the exact probability of each of States(dbn.Inputs()). The net must have no label.
func Distribution(dbn *models.DBN) ([]float64, error) { return prior(dbn, 0) }

// Posterior returns p(h | v) exactly, for each of the States of the first hidden layer. The net must
// have a directed layer, and no label.
func Posterior(dbn *models.DBN, v []float32) ([]float64, error) {
	if len(dbn.Generative) == 0 || len(v) == 0 {
		return nil, errors.New("a posterior needs a directed layer and a visible state")
	}
	row, err := models.CheckRows(dense.Wrap(v, 1, len(v)), dbn.Inputs())
	if err != nil {
		return nil, err
	}
	p, err := prior(dbn, 1)
	if err != nil {
		return nil, err
	}
	given, err := conditionals(dbn, 0, row)
	if err != nil {
		return nil, err
	}
	for i := range p {
		p[i] = math.Log(p[i]) + given[0][i]
	}
	return normalised(p), nil
}

// prior is the distribution of one layer's states, where layer 0 is the data.
func prior(dbn *models.DBN, layer int) ([]float64, error) {
	if err := dbn.Validate(); err != nil {
		return nil, err
	}
	if dbn.Top.Classes > 0 {
		return nil, errors.New("a net with a label cannot be enumerated")
	}
	states, err := States(dbn.Top.Visible)
	if err != nil {
		return nil, err
	}
	p, err := dbn.Top.FreeEnergy(states)
	if err != nil {
		return nil, err
	}
	floats.Scale(-1, p)
	p = normalised(p)
	for i := len(dbn.Generative) - 1; i >= layer; i-- {
		if states, err = States(dbn.Generative[i].Units); err != nil {
			return nil, err
		}
		given, err := conditionals(dbn, i, states)
		if err != nil {
			return nil, err
		}
		below := make([]float64, len(given))
		for s := range below {
			exponentiate(given[s])
			below[s] = floats.Dot(given[s], p)
		}
		p = below
	}
	return p, nil
}

// conditionals returns log p(row | state) for each row of a layer and each state of the layer above.
func conditionals(dbn *models.DBN, layer int, rows *tensor.Dense) (given [][]float64, err error) {
	causes, err := States(dbn.Recognition[layer].Units)
	if err != nil {
		return nil, err
	}
	program, err := graph.NewFrozenProgram(0, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		return gorgonia.Nodes{dbn.Generative[layer].Layer(b).Surprise(in[0], in[1])}
	})
	if err != nil {
		return nil, err
	}
	count, m := causes.Shape()[0], dense.View(rows)
	for r := range m.Rows {
		out, err := program.Run(causes, dense.Wrap(slices.Repeat(dense.Row(m, r), count), count, m.Cols))
		if err != nil {
			return nil, err
		}
		given = append(given, floats.ScaleTo(make([]float64, count), -1, out[0].Float64s()))
	}
	return given, nil
}

// normalised turns log weights into probabilities, in place.
func normalised(logs []float64) []float64 {
	floats.AddConst(-floats.LogSumExp(logs), logs)
	exponentiate(logs)
	return logs
}

func exponentiate(xs []float64) {
	for i, x := range xs {
		xs[i] = math.Exp(x)
	}
}
