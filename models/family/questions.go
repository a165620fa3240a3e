package family

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/pkg/errors"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset/alignment"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models"
)

// inBlocks puts a question to a few sequences at a time, so that they are never all held as units, and joins the answers.
func inBlocks[T any](
	ctx context.Context, m *Model, sequences *alignment.Alignment, ask func(rows *tensor.Dense) ([]T, error),
) (all []T, err error) {
	const block = 250
	if err := m.Check(sequences); err != nil {
		return nil, err
	}
	for from := 0; from < sequences.Len(); from += block {
		answers, err := ask(rowsBetween(sequences, from, min(from+block, sequences.Len())))
		if err := cmp.Or(err, errors.WithStack(ctx.Err())); err != nil {
			return nil, err
		}
		all = append(all, answers...)
	}
	return all, nil
}

// FreeEnergy is each sequence's −log p, less log Z. A mutation's effect is the difference of two.
func (m *Model) FreeEnergy(ctx context.Context, sequences *alignment.Alignment) ([]float64, error) {
	return inBlocks(ctx, m, sequences, m.RBM.FreeEnergy)
}

// PseudoLogLikelihood is Σ log p(a site's letter | the other sites) for each sequence.
func (m *Model) PseudoLogLikelihood(ctx context.Context, sequences *alignment.Alignment) ([]float64, error) {
	return inBlocks(ctx, m, sequences, m.RBM.PseudoLogLikelihood)
}

// IndependentLogLikelihood is each sequence's log p under the Fields alone.
func (m *Model) IndependentLogLikelihood(ctx context.Context, sequences *alignment.Alignment) ([]float64, error) {
	return inBlocks(ctx, m, sequences, func(rows *tensor.Dense) (values []float64, err error) {
		for row := range slices.Chunk(rows.Float32s(), m.Fields.Size()) {
			values = append(values, dense.Dot(row, m.Fields.Float32s()))
		}
		return values, nil
	})
}

// Features is a matrix of the hidden units' means, with a row for each sequence.
func (m *Model) Features(ctx context.Context, sequences *alignment.Alignment) (*tensor.Dense, error) {
	means, err := inBlocks(ctx, m, sequences, func(rows *tensor.Dense) ([]float32, error) {
		means, err := m.RBM.HiddenMean(rows)
		if err != nil {
			return nil, err
		}
		return means.Float32s(), nil
	})
	if err != nil {
		return nil, err
	}
	return dense.Wrap(means, sequences.Len(), m.RBM.Hidden.Size()), nil
}

// Sample designs sequences. held gives the code that each of some sites, counted from 0, must have. A temperature
// below 1 gives sequences that are likelier and less varied.
func (m *Model) Sample(ctx context.Context, g models.Generation, held map[int]byte) (*alignment.Alignment, error) {
	states, err := m.generate(ctx, g, held)
	if err != nil {
		return nil, err
	}
	samples := &alignment.Alignment{Shape: m.Shape}
	for letters := range slices.Chunk(states.Float32s(), len(m.Alphabet)) {
		samples.Codes = append(samples.Codes, byte(dense.ArgMax(letters)))
	}
	for i := range states.Shape()[0] {
		samples.Names = append(samples.Names, "sample"+strconv.Itoa(i+1))
	}
	return samples, nil
}

func (m *Model) generate(ctx context.Context, g models.Generation, held map[int]byte) (*tensor.Dense, error) {
	if len(m.RBM.Trajectory) > 0 && len(held) == 0 {
		return m.RBM.Generate(ctx, g)
	}
	clamp, err := m.clamp(g.Count, held)
	if err != nil {
		return nil, err
	}
	chain, err := models.Equilibrate(ctx, m.RBM, m.Fields, clamp, g)
	if err != nil {
		return nil, err
	}
	err = chain.Run(ctx, cmp.Or(g.Steps, 1000))
	return chain.State(), err
}

// clamp is nil if no site is held.
func (m *Model) clamp(count int, held map[int]byte) (*tensor.Dense, error) {
	width, letters := m.RBM.Visible.Size(), len(m.Alphabet)
	if len(held) == 0 || count < 1 || count > models.MaxGenerated/width { // Equilibrate refuses such a count
		return nil, nil
	}
	row := dense.Blank(width).Float32s()
	for site, code := range held {
		if site < 0 || site >= m.Sites || int(code) >= letters {
			return nil, errors.Errorf("site %d cannot hold code %d: there are %d sites and %d letters", site, code, m.Sites, letters)
		}
		clear(row[site*letters:][:letters])
		row[site*letters+int(code)] = 1
	}
	return dense.Wrap(slices.Repeat(row, count), count, width), nil
}
