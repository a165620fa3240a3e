package trainers

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
)

// clusterDocuments returns each document's cluster, by spherical k-means on tf-idf from a random partition.
//
// Left to itself, k-means often splits one subject and joins two others. So it begins with more clusters than
// are wanted, and merges those that are most alike.
func clusterDocuments(documents [][]dataset.Count, words, wanted int, seed uint64) []int {
	const mostSpare, mostMerged = 50, 1000
	const roundsBefore, roundsAfter = 4, 2
	k := &kMeans{documents: documents, vectors: tfidf(documents, words), words: words, clusters: wanted}
	if wanted <= mostMerged {
		k.clusters += min(3*wanted, mostSpare)
	}
	k.members = rand.New(rand.NewPCG(seed, math.MaxUint64)).Perm(len(documents))
	for d := range k.members {
		k.members[d] %= k.clusters
	}
	for range roundsBefore {
		k.reassign()
	}
	if k.clusters > wanted {
		k.merge(wanted)
	}
	for range roundsAfter {
		k.reassign()
	}
	return k.members
}

// kMeans raises the sum over the clusters of the length of the sum of their documents' vectors.
type kMeans struct {
	documents       [][]dataset.Count
	vectors         [][]float32
	words, clusters int
	members         []int
}

// sums has each cluster's sum in a column.
func (k *kMeans) sums() kernel.Matrix {
	sums := dense.View(dense.New(k.words, k.clusters))
	for d, counts := range k.documents {
		for i, c := range counts {
			sums.Data[int(c.Word)*k.clusters+k.members[d]] += k.vectors[d][i]
		}
	}
	return sums
}

// addProducts adds a document's dot product with each column.
func (k *kMeans) addProducts(products []float32, d int, columns kernel.Matrix) {
	for i, c := range k.documents[d] {
		kernel.AddScaled(products, dense.Row(columns, int(c.Word)), k.vectors[d][i])
	}
}

func (k *kMeans) reassign() {
	centres, cosines := k.sums(), make([]float32, k.clusters)
	normaliseColumns(centres)
	for d := range k.documents {
		clear(cosines)
		k.addProducts(cosines, d, centres)
		k.members[d] = dense.ArgMax(cosines)
	}
}

// merge joins the two clusters whose union loses least, until as many as wanted are left.
func (k *kMeans) merge(wanted int) {
	sums := k.sums()
	products := slices.Collect(slices.Chunk(make([]float32, k.clusters*k.clusters), k.clusters)) // of each two sums
	for d, cluster := range k.members {
		k.addProducts(products[cluster], d, sums)
	}
	for ; k.clusters > wanted; k.clusters-- {
		kept, gone := cheapestUnion(products)
		kernel.AddScaled(products[kept], products[gone], 1)
		products = slices.Delete(products, gone, gone+1)
		for i, row := range products {
			row[kept] += row[gone]
			products[i] = slices.Delete(row, gone, gone+1)
		}
		for d, cluster := range k.members {
			if cluster == gone {
				k.members[d] = kept
			} else if cluster > gone {
				k.members[d]--
			}
		}
	}
}

// cheapestUnion returns the clusters a < b for which |a| + |b| − |a + b| is least.
func cheapestUnion(products [][]float32) (a, b int) {
	root := func(x float32) float64 { return math.Sqrt(float64(x)) }
	least := math.Inf(1)
	for j := range products {
		for i := range j {
			squareI, squareJ := products[i][i], products[j][j]
			loss := root(squareI) + root(squareJ) - root(squareI+squareJ+2*products[j][i])
			if loss < least {
				a, b, least = i, j, loss
			}
		}
	}
	return a, b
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
