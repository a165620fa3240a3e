package models

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/layers"
	"github.com/deepbelief/deepbelief/units"
)

// Topics is a replicated softmax: an RBM over the counts of a document's words.
type Topics struct {
	// RBM has one Multinomial visible group.
	RBM        *RBM
	Vocabulary []string
	// Unigram is the log of each word's share of the training text.
	Unigram *tensor.Dense
	Info
}

// NewTopics returns a model that knows nothing yet.
func NewTopics(vocabulary []string, hidden int, seed uint64) (*Topics, error) {
	rbm, err := NewRBM(units.Side{units.Multinomial(len(vocabulary))}, units.Binary(hidden), seed)
	if err != nil {
		return nil, err
	}
	return &Topics{RBM: rbm, Vocabulary: vocabulary, Unigram: dense.Filled(float32(-math.Log(float64(len(vocabulary)))), len(vocabulary))}, nil
}

// Kind is "topics".
func (t *Topics) Kind() string { return "topics" }

// Parameters returns those of the RBM.
func (t *Topics) Parameters() []Parameter { return t.RBM.Parameters() }

// Constants implements WithConstants.
func (t *Topics) Constants() []Parameter { return []Parameter{{"unigram", t.Unigram}} }

// Architecture implements Model.
func (t *Topics) Architecture() Architecture {
	a := t.RBM.Architecture()
	a.Names = t.Vocabulary
	return a
}

func init() {
	Register("topics", func(s Stored) (*Topics, error) {
		rbm, err := assembleRBM(s)
		return &Topics{RBM: rbm, Vocabulary: s.Names, Unigram: s.Tensors["unigram"]}, err
	})
}

// Validate implements Model.
func (t *Topics) Validate() error {
	if t.RBM == nil || !slices.Equal(t.RBM.Visible.Specs(), []units.Spec{units.Multinomial(len(t.Vocabulary)).Spec()}) {
		return errors.Errorf("a topic model needs one multinomial group for its %d words", len(t.Vocabulary))
	}
	return cmp.Or(t.RBM.Validate(), CheckParameter("unigram", t.Unigram, len(t.Vocabulary)))
}

// Machine implements Bipartite.
func (t *Topics) Machine(b *graph.Builder) layers.Machine { return t.RBM.Machine(b) }

// Outline implements Outlined.
func (t *Topics) Outline(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return t.RBM.Outline(b, x)
}

// Check reports documents that do not fit the vocabulary.
func (t *Topics) Check(documents [][]dataset.Count) error {
	if len(documents) == 0 {
		return errors.New("there are no documents")
	}
	for d, counts := range documents {
		for _, c := range counts {
			if c.Word < 0 || int(c.Word) >= len(t.Vocabulary) || c.Times < 0 || c.Times > dataset.MaxDocumentWords {
				return errors.Errorf("document %d has word %d, %d times; the vocabulary has %d words", d+1, c.Word+1, c.Times, len(t.Vocabulary))
			}
		}
	}
	return nil
}

// Spread writes a document's counts into a row as wide as the vocabulary.
func Spread(row []float32, counts []dataset.Count) {
	clear(row)
	for _, c := range counts {
		row[c.Word] += float32(c.Times)
	}
}

// eachAnswer gives a row of results for each document. Only a batch of them is dense at a time.
func (t *Topics) eachAnswer(documents [][]dataset.Count, question func(*graph.Builder, *gorgonia.Node) *gorgonia.Node, use func(d int, answer []float32)) error {
	program, err := graph.NewFrozenProgram(0, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes { return gorgonia.Nodes{question(b, in[0])} })
	if err != nil {
		return err
	}
	const together = 64
	room := dense.New(together, len(t.Vocabulary))
	for from := 0; from < len(documents); from += together {
		batch := documents[from:min(from+together, len(documents))]
		for r, counts := range batch {
			Spread(dense.Row(dense.View(room), r), counts)
		}
		out, err := program.Run(room)
		if err != nil {
			return err
		}
		for r := range batch {
			use(from+r, dense.Row(dense.View(out[0]), r))
		}
	}
	return nil
}

// Codes is the hidden mean of each document.
func (t *Topics) Codes(documents [][]dataset.Count) (*tensor.Dense, error) {
	if err := t.Check(documents); err != nil {
		return nil, err
	}
	codes := dense.New(len(documents), t.RBM.Hidden.Size())
	return codes, t.eachAnswer(documents, func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return t.RBM.Layer(b).HiddenMean(x)
	},
		func(d int, code []float32) { copy(dense.Row(dense.View(codes), d), code) })
}

// Perplexity is the completion perplexity of the model, and of the unigram. Each document's words are split
// at random into halves. The hidden units are inferred from one, and the words of the other are scored.
func (t *Topics) Perplexity(documents [][]dataset.Count, seed uint64) (model, unigram float64, err error) {
	if err := t.Check(documents); err != nil {
		return 0, 0, err
	}
	random, seen, scored := rand.New(rand.NewPCG(seed, 0)), make([][]dataset.Count, len(documents)), make([][]dataset.Count, len(documents))
	for d, counts := range documents {
		seen[d], scored[d] = halve(counts, random)
	}
	var words float64
	err = t.eachAnswer(seen, func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return t.RBM.Layer(b).VisibleGiven(t.RBM.Layer(b).HiddenMean(x)).Input
	}, func(d int, input []float32) {
		logPartition := t.RBM.Visible.LogPartition(input)
		for _, c := range scored[d] {
			n := float64(c.Times)
			words, model, unigram = words+n, model+n*(logPartition-float64(input[c.Word])), unigram-n*float64(t.Unigram.Float32s()[c.Word])
		}
	})
	return math.Exp(model / max(words, 1)), math.Exp(unigram / max(words, 1)), err
}

// halve deals half of the words, rounded down, to the first part, with every such deal equally likely.
func halve(counts []dataset.Count, random *rand.Rand) (first, second []dataset.Count) {
	left := 0
	for _, c := range counts {
		left += int(c.Times)
	}
	wanted := left / 2
	for _, c := range counts {
		taken := int32(0)
		for range c.Times {
			if random.IntN(left) < wanted {
				taken, wanted = taken+1, wanted-1
			}
			left--
		}
		first, second = append(first, dataset.Count{Word: c.Word, Times: taken}), append(second, dataset.Count{Word: c.Word, Times: c.Times - taken})
	}
	return first, second
}

// TopWords lists, for each hidden unit, up to that many of the words that it makes most likely relative to the others.
func (t *Topics) TopWords(count int) (words [][]string) {
	for weights := range slices.Chunk(dense.Transposed(t.RBM.Weights).Float32s(), len(t.Vocabulary)) {
		order := make([]int, len(weights))
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
		var top []string
		for _, word := range order[:max(0, min(count, len(order)))] {
			top = append(top, t.Vocabulary[word])
		}
		words = append(words, top)
	}
	return words
}
