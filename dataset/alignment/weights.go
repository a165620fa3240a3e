package alignment

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pkg/errors"
)

// Weights gives each sequence 1 over the number of sequences, itself included, that agree with it in at least that
// fraction of the sites. A gap agrees with a gap. So a well-studied clade counts no more than a lone sequence.
//
// Every pair is compared, 64 sites at a time, and most are dismissed after the most varied sites.
func (a *Alignment) Weights(ctx context.Context, identity float64) ([]float64, error) {
	const tile, rounding = 128, 1e-9 // a tile of sequences stays in the cache while the others pass it
	packed := a.pack()
	mostDifferences := int(math.Floor((1-identity)*float64(a.Sites) + rounding))

	var nextTile atomic.Int64
	var workers sync.WaitGroup
	found := make([][]int32, runtime.GOMAXPROCS(0))
	for worker := range found {
		found[worker] = make([]int32, a.Len())
		workers.Go(func() {
			for ctx.Err() == nil {
				from := int(nextTile.Add(tile)) - tile
				if from >= a.Len() {
					return
				}
				packed.countNeighbours(found[worker], from, from+tile, mostDifferences)
			}
		})
	}
	workers.Wait()

	weights := make([]float64, a.Len())
	for i := range weights {
		neighbours := int32(1)
		for _, counts := range found {
			neighbours += counts[i]
		}
		weights[i] = 1 / float64(neighbours)
	}
	return weights, errors.WithStack(ctx.Err())
}

// block holds the codes of 64 sites, with a word for each of a code's five bits.
type block [5]uint64

// packed is an alignment with the same number of blocks for each sequence.
type packed struct {
	blocks []block
	each   int
}

func (a *Alignment) pack() packed {
	p := packed{each: (a.Sites + 63) / 64}
	p.blocks = make([]block, a.Len()*p.each)
	order := a.sitesByVariety()
	for i := range a.Len() {
		codes := a.Sequence(i)
		for place, site := range order {
			words := &p.blocks[i*p.each+place/64]
			for bit := range words {
				words[bit] |= uint64(codes[site]>>bit&1) << (place % 64)
			}
		}
	}
	return p
}

// sitesByVariety lists first the sites at which two sequences are least likely to agree.
func (a *Alignment) sitesByVariety() []int {
	agreement, order := make([]float64, a.Sites), make([]int, a.Sites)
	for at, count := range a.Counts(nil) {
		site := at / len(a.Alphabet)
		agreement[site] += count * count
		order[site] = site
	}
	slices.SortFunc(order, func(x, y int) int { return cmp.Compare(agreement[x], agreement[y]) })
	return order
}

// countNeighbours counts, for both members, each close pair whose earlier member is from first to before last.
func (p packed) countNeighbours(counts []int32, first, last, mostDifferences int) {
	for later := first + 1; later < len(counts); later++ {
		own := p.blocks[later*p.each:][:p.each]
		for earlier := first; earlier < min(last, later); earlier++ {
			if areClose(own, p.blocks[earlier*p.each:][:p.each], mostDifferences) {
				counts[earlier]++
				counts[later]++
			}
		}
	}
}

func areClose(first, second []block, allowed int) bool {
	for k := range first {
		x, y := &first[k], &second[k]
		allowed -= bits.OnesCount64((x[0] ^ y[0]) | (x[1] ^ y[1]) | (x[2] ^ y[2]) | (x[3] ^ y[3]) | (x[4] ^ y[4]))
		if allowed < 0 {
			return false
		}
	}
	return true
}
