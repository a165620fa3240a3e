package trainers

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/ops"
)

// DefaultTopics returns settings that suit that many documents.
func DefaultTopics(documents int) SparseCD {
	schedule := Schedule{
		Epochs: max(10, 2000/((max(documents, 1)+99)/100)), Batch: 100, Solver: WithAdam, Rate: 0.004, Decay: 1, Momentum: 0.9,
	}
	return SparseCD{Hidden: 50, CD: CD{Schedule: schedule, Method: Contrastive, Steps: 1, SparsityCost: 1}}
}

// Topics trains a replicated softmax. After an error in training it returns the model so far as well.
func (t *Trainer) Topics(ctx context.Context, data *dataset.Documents, c SparseCD) (*models.Topics, error) {
	if err := cmp.Or(c.Validate(), Require(data != nil, "the number of documents", 0, "at least 1")); err != nil {
		return nil, err
	}
	model, err := models.NewTopics(data.Vocabulary, c.Hidden, t.WeightSeed())
	if err == nil {
		err = model.Check(data.Counts)
	}
	if err != nil {
		return nil, err
	}
	return model, t.Run(ctx, model, documents{data}, topicContrast{c, model, data.Counts})
}

// topicContrast starts a topic model as the unigram of its training documents, and measures its perplexity.
type topicContrast struct {
	SparseCD
	model     *models.Topics
	documents [][]dataset.Count
}

func (topicContrast) Name() string { return "topics" }

func (c topicContrast) Prepare(s *Stage) error {
	fitUnigram(c.model, pick(c.documents, s.TrainingCases()))
	samples := map[string][][]dataset.Count{"": pick(c.documents, s.Sample(monitoredRows))}
	if len(s.HeldOutCases()) > 0 {
		samples[ValidationPrefix] = pick(c.documents, s.HeldOutCases())
	}
	s.Measure = func() (Metrics, error) {
		metrics := Metrics{}
		for prefix, sample := range samples {
			perplexity, _, err := c.model.Perplexity(sample, 1)
			if err != nil {
				return nil, err
			}
			metrics[prefix+"perplexity"] = perplexity
		}
		return metrics, nil
	}
	err := c.CD.Prepare(s)
	s.Check = nil // the documents were checked while they were sparse
	return err
}

// fitUnigram counts each word once more than it occurs, and starts the RBM as that unigram.
func fitUnigram(model *models.Topics, documents [][]dataset.Count) {
	times, total := make([]float64, len(model.Vocabulary)), float64(len(model.Vocabulary))
	for _, counts := range documents {
		for _, c := range counts {
			times[c.Word], total = times[c.Word]+float64(c.Times), total+float64(c.Times)
		}
	}
	for word, n := range times {
		model.Unigram.Float32s()[word] = float32(math.Log((n + 1) / total))
	}
	copy(model.RBM.VisibleBias.Float32s(), model.Unigram.Float32s())
}

// documents is a source that stays sparse. Only a batch is dense.
type documents struct{ *dataset.Documents }

func (d documents) Len() int       { return len(d.Counts) }
func (d documents) Blanks() Blanks { return Blanks{} }

func (d documents) Read(_ *ops.Engine, cases []int, batch *Batch) error {
	if batch.Rows == nil {
		batch.Rows = dense.New(len(cases), len(d.Vocabulary))
	}
	for r, document := range cases {
		models.Spread(dense.Row(dense.View(batch.Rows), r), d.Counts[document])
	}
	return nil
}

func (d documents) Checksum() (uint32, error) {
	h := crc32.NewIEEE()
	for _, counts := range d.Counts {
		_ = binary.Write(h, binary.LittleEndian, append(slices.Clip(counts), dataset.Count{Word: -1})) // a hash takes anything
	}
	return h.Sum32(), nil
}
