package trainers

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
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
	weights, means := dense.View(model.RBM.Weights), make([]float32, topics)
	for word, logShare := range model.Unigram.Float32s() {
		row := dense.Row(weights, word)
		for topic, found := range dense.Row(times, word) {
			expected := wordTotals[word] * topicTotals[topic] / max(total, 1)
			if float64(found) > expected {
				row[topic] += float32(math.Log((float64(found) + priorTimes) / (expected + priorTimes)))
			}
		}
		kernel.AddScaled(means, row, float32(math.Exp(float64(logShare))))
	}
	// An average word is evidence for no topic.
	for word := range words {
		kernel.AddScaled(dense.Row(weights, word), means, -1)
	}
	for topic := range topics {
		model.RBM.HiddenBias.Float32s()[topic] = -float32(min(3, math.Log(float64(topics))))
	}
}

// clusterDocuments is spherical k-means on tf-idf, from a random partition. It returns each document's cluster.
func clusterDocuments(documents [][]dataset.Count, words, clusters int, seed uint64) []int {
	vectors := tfidf(documents, words)
	members := rand.New(rand.NewPCG(seed, math.MaxUint64)).Perm(len(documents))
	for d := range members {
		members[d] %= clusters
	}
	centres, similarities := dense.View(dense.New(words, clusters)), make([]float32, clusters)
	const rounds = 8
	for range rounds {
		clear(centres.Data)
		for d, counts := range documents {
			for i, c := range counts {
				centres.Data[int(c.Word)*clusters+members[d]] += vectors[d][i]
			}
		}
		normaliseColumns(centres)
		for d, counts := range documents {
			clear(similarities)
			for i, c := range counts {
				kernel.AddScaled(similarities, dense.Row(centres, int(c.Word)), vectors[d][i])
			}
			members[d] = dense.ArgMax(similarities)
		}
	}
	return members
}

// tfidf gives each entry log(1 + count)·log(documents/documents with the word), and scales each document to length 1.
func tfidf(documents [][]dataset.Count, words int) [][]float32 {
	rarities := make([]float32, words)
	for _, counts := range documents {
		for _, c := range counts {
			rarities[c.Word]++
		}
	}
	for word, found := range rarities {
		rarities[word] = float32(math.Log(float64(len(documents)+1) / max(float64(found), 1)))
	}
	vectors := make([][]float32, len(documents))
	for d, counts := range documents {
		vector := make([]float32, len(counts))
		for i, c := range counts {
			vector[i] = float32(1 + c.Times)
		}
		kernel.Log(vector, vector)
		for i, c := range counts {
			vector[i] *= rarities[c.Word]
		}
		kernel.Scale(vector, vector, inverseRoot(kernel.Dot(vector, vector)))
		vectors[d] = vector
	}
	return vectors
}

func normaliseColumns(m kernel.Matrix) {
	scales := make([]float32, m.Cols)
	for row := range slices.Chunk(m.Data, m.Cols) {
		for column, x := range row {
			scales[column] += x * x
		}
	}
	for column, square := range scales {
		scales[column] = inverseRoot(square)
	}
	for row := range slices.Chunk(m.Data, m.Cols) {
		for column := range row {
			row[column] *= scales[column]
		}
	}
}

func inverseRoot(x float32) float32 { return float32(1 / math.Sqrt(float64(x)+1e-12)) }
