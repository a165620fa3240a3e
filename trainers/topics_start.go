package trainers

import (
	"math"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models"
)

// clusteredDocuments is the most documents that the first weights are found from.
const clusteredDocuments = 10_000

// startFromClusters makes each hidden unit a detector of one cluster of documents, which is off for most others.
//
// From random weights the units settle on blends of several subjects, which predict as well but cannot be
// named. From clusters each keeps to its subject, and training needs fewer steps.
func startFromClusters(model *models.Topics, documents [][]dataset.Count, seed uint64) {
	words, topics := len(model.Vocabulary), model.RBM.Hidden.Size()
	times := dense.View(dense.New(words, topics))
	wordTotals, topicTotals, total := make([]float64, words), make([]float64, topics), 0.0
	for d, topic := range clusterDocuments(documents, words, topics, seed) {
		for _, c := range documents[d] {
			dense.Row(times, int(c.Word))[topic] += float32(c.Times)
			wordTotals[c.Word] += float64(c.Times)
			topicTotals[topic] += float64(c.Times)
			total += float64(c.Times)
		}
	}
	// A weight is the log of how much commoner its word is in the cluster than elsewhere, if it is.
	const priorTimes = 3
	weights := dense.View(model.RBM.Weights)
	for word := range words {
		row := dense.Row(weights, word)
		for topic, found := range dense.Row(times, word) {
			expected := wordTotals[word] * topicTotals[topic] / max(total, 1)
			if float64(found) > expected {
				row[topic] += float32(math.Log((float64(found) + priorTimes) / (expected + priorTimes)))
			}
		}
	}
	// An average word is evidence for no topic.
	copy(weights.Data, model.CodeWeights().Float32s())
	for topic := range topics {
		model.RBM.HiddenBias.Float32s()[topic] = -float32(min(3, math.Log(float64(topics))))
	}
}
