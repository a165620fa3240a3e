package trainers

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/ops"
)

// Completion is the Method, for topics alone, that needs no chain. It clamps a random half of each document's words,
// and contrasts the other half with what the model then expects: see [layers.Documents.LearnCompletion]. A topic
// cannot gain by echoing the words that it was shown, as it can under CD.
const Completion Method = "completion"

// completion is the state of training by that method.
type completion struct {
	model     *models.Topics
	documents [][]dataset.Count
	seed      uint64
	// A word to be completed counts 1/meanLength, and less in a document that is longer than longLength, so that
	// a few huge ones do not decide everything.
	meanLength, longLength float32

	clamped [][]dataset.Count
	lists   models.WordLists[tensor.Dense]
	targets *tensor.Dense
}

func prepareCompletion(s *Stage, model *models.Topics, documents [][]dataset.Count) {
	c := &completion{model: model, documents: documents, seed: s.seed}
	sample := pick(documents, s.Sample(clusteredDocuments))
	c.measureLengths(sample)
	startFromClusters(model, sample, s.seed)
	learner := s.Learner(func(b *graph.Builder, in Inputs) {
		lists := models.WordLists[gorgonia.Node]{Words: in.Extra["words"], Counts: in.Extra["counts"]}
		model.Layer(b, lists).LearnCompletion(in.Rows, in.Targets)
	})
	solver := s.NewSolver()
	s.Step = func(step Step) error {
		step.Batch = c.deal(step)
		gradients, err := learner.Gradients(step)
		if err != nil {
			return err
		}
		return solver.Descend(step.Tuning, gradients)
	}
}

func (c *completion) measureLengths(sample [][]dataset.Count) {
	var lengths []float32
	for _, counts := range sample {
		lengths = append(lengths, float32(models.Length(counts)))
	}
	slices.Sort(lengths)
	c.longLength = max(lengths[(len(lengths)-1)*99/100], 100)
	for _, length := range lengths {
		c.meanLength += min(length, c.longLength) / float32(len(lengths))
	}
	c.meanLength = max(c.meanLength, 1)
}

// deal tosses a coin for each word of the step's documents. Rows gets the clamped ones, and Targets the others.
func (c *completion) deal(step Step) Batch {
	coins := rand.NewPCG(c.seed, uint64(step.Progress.Step))
	c.clamped = slices.Grow(c.clamped[:0], len(step.Cases))[:len(step.Cases)]
	for r, document := range step.Cases {
		c.clamped[r] = append(c.clamped[r][:0], c.documents[document]...)
		for i := range c.clamped[r] {
			c.clamped[r][i].Times = heads(coins, c.clamped[r][i].Times)
		}
	}
	c.model.List(c.clamped, &c.lists)
	if c.targets == nil || !c.targets.Shape().Eq(c.lists.Values.Shape()) {
		c.targets = dense.New(c.lists.Values.Shape()...)
	}
	targets := c.targets.Float32s()[:0]
	for r, document := range step.Cases {
		length := float32(models.Length(c.documents[document]))
		weight := c.longLength / max(length, c.longLength) / c.meanLength
		for i, whole := range c.documents[document] {
			targets = append(targets, weight*float32(whole.Times-c.clamped[r][i].Times))
		}
	}
	extra := map[string]*tensor.Dense{"words": c.lists.Words, "counts": c.lists.Counts}
	return Batch{Rows: c.lists.Values, Targets: c.targets, Extra: extra}
}

func heads(coins *rand.PCG, tosses int32) (count int32) {
	for ; tosses > 0; tosses -= 64 {
		count += int32(bits.OnesCount64(coins.Uint64() >> max(64-tosses, 0)))
	}
	return count
}

// numberedDocuments is a source whose batches are empty, because the step makes its own from the cases' numbers.
type numberedDocuments struct{ documents }

func (numberedDocuments) Read(*ops.Engine, []int, *Batch) error { return nil }
