package family

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset/alignment"
	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/models"
)

// Calibrate sets the Variances, from sequences that are typical of the family.
func (m *Model) Calibrate(ctx context.Context, sequences *alignment.Alignment) error {
	type hiddenInput struct{}
	build := func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		return gorgonia.Nodes{m.RBM.Layer(b).HiddenGiven(in[0]).Input}
	}
	inputs, err := inBlocks(ctx, m, sequences, func(rows *tensor.Dense) ([]float32, error) {
		out, err := models.Ask(ctx, m.RBM, hiddenInput{}, build, rows)
		if err != nil {
			return nil, err
		}
		return out[0].Float32s(), nil
	})
	if err != nil {
		return err
	}
	copy(m.Variances.Float32s(), models.MeanVariances(m.RBM.Hidden, dense.Wrap(inputs, sequences.Len(), m.RBM.Hidden.Size())))
	return nil
}

// Contacts is a sites × sites matrix of how strongly each two are coupled. The highest are likely to touch in the
// folded molecule. With the hidden units summed out, letter a at site i and b at site j are coupled by about
//
//	Jᵢⱼ(a,b) = Σₖ wᵢₖ(a)·wⱼₖ(b)·Variances[k].
//
// A pair's strength is the root mean square of that over the letters, less the average product of its row and column,
// which is what a site's variety and the family's tree give any pair (Dunn, Wahl and Gloor, 2008). Gaps come in runs
// and say nothing of contact, so they are left out. A rare letter's weights are mostly noise, so a letter counts by
// the mean of its frequency and an even share.
func (m *Model) Contacts() *tensor.Dense {
	weights := make([][][]float32, m.Sites)
	for site := range weights {
		weights[site] = m.scaledWeights(site)
	}
	strengths, sums := make([]float64, m.Sites*m.Sites), make([]float64, m.Sites)
	for i := range m.Sites {
		for j := range i {
			norm := couplingNorm(weights[i], weights[j])
			strengths[i*m.Sites+j], strengths[j*m.Sites+i] = norm, norm
			sums[i] += norm
			sums[j] += norm
		}
	}
	total := floats.Sum(sums)
	for at := range strengths {
		i, j := at/m.Sites, at%m.Sites
		if i != j && total > 0 {
			strengths[at] -= sums[i] * sums[j] / total
		}
	}
	return dense.Wrap(strengths, m.Sites, m.Sites)
}

// scaledWeights has a row for each of a site's letters but the gap, less the rows' mean. A row is multiplied by the root
// of its letter's share, and a column by its hidden unit's standard deviation.
func (m *Model) scaledWeights(site int) (rows [][]float32) {
	first, hidden := site*len(m.Alphabet), m.Variances.Size()
	shares := make([]float32, len(m.Alphabet)-1)
	kernel.Exp(shares, m.Fields.Float32s()[first:][:len(shares)])
	kernel.Linear(shares, shares, float32(0.5/kernel.WideSum(shares)), 0.5/float32(len(shares)))

	mean, deviations := make([]float32, hidden), make([]float32, hidden)
	kernel.SquareRoot(deviations, m.Variances.Float32s())
	for letter, share := range shares {
		row := slices.Clone(dense.Row(dense.View(m.RBM.Weights), first+letter))
		kernel.Product(row, row, deviations)
		kernel.AddScaled(mean, row, share)
		rows = append(rows, row)
	}
	for letter, row := range rows {
		kernel.AddScaled(row, mean, -1)
		kernel.Scale(row, row, float32(math.Sqrt(float64(shares[letter]))))
	}
	return rows
}

func couplingNorm(first, second [][]float32) float64 {
	squares := 0.0
	for _, a := range first {
		for _, b := range second {
			coupling := float64(kernel.Dot(a, b))
			squares += coupling * coupling
		}
	}
	return math.Sqrt(squares)
}

// Motif returns a hidden unit's weight for each letter at each site.
func (m *Model) Motif(unit int) [][]float64 {
	weights := make([]float64, m.RBM.Visible.Size())
	for i := range weights {
		weights[i] = float64(dense.Row(dense.View(m.RBM.Weights), i)[unit])
	}
	return slices.Collect(slices.Chunk(weights, len(m.Alphabet)))
}
