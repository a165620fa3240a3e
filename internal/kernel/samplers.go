package kernel

import "math"

// Dropout sets dst[i] to src[i]/keep where Uniform gives less than keep, and to 0 elsewhere. dst may be src.
func (k Key) Dropout(dst, src []float32, keep float32, position uint32) {
	require(len(dst) == len(src), "lengths differ")
	Active().units.dropout(dst, src, keep, 1/keep, position, k.low, k.high)
}

// Binomial sets dst[i] to the number of successes in that many trials with probability p[i]. dst may be p.
func (k Key) Binomial(dst, p []float32, trials int, position uint32) {
	require(len(dst) == len(p), "lengths differ")
	Active().units.binomial(dst, p, trials, position, k.low, k.high)
}

// Normal sets dst[i] to the standard normal quantile of the number that Uniform gives.
func (k Key) Normal(dst []float32, position uint32) {
	Active().units.normal(dst, position, k.low, k.high)
}

// Tail describes the density ∝ exp(−t²/2 − cut·t) on t ≥ 0, which is that of how far a standard normal
// number above the cut exceeds it. It writes the log of that expression's integral, and the mean and
// variance of t. All three keep their precision far into both tails. One of them may be cut.
func Tail(logMass, mean, variance, cut []float32) {
	require(len(logMass) == len(cut) && len(mean) == len(cut) && len(variance) == len(cut), "lengths differ")
	Active().units.tail(logMass, mean, variance, cut)
}

// DrawTail samples the t of [Tail]. dst may be cut.
func (k Key) DrawTail(dst, cut []float32, position uint32) {
	require(len(dst) == len(cut), "lengths differ")
	Active().units.drawTail(dst, cut, position, k.low, k.high)
}

// Multinomial counts that many draws of an index, each in proportion to its weight.
// However many they are, it uses only its own position. counts may be weights.
func (k Key) Multinomial(counts, weights []float32, draws int, position uint32) {
	require(len(counts) == len(weights), "lengths differ")
	// The weights are laid out in rows of a block and summed down the columns, which vectors do well.
	// A draw then bisects twice: for a column, and within it.
	rows := (len(weights) + block - 1) / block
	buffer := Borrow((rows + 3) * block)
	defer buffer.Return()
	down, across, uniform := buffer.Data[:rows*block], buffer.Data[rows*block:][:block], buffer.Data[(rows+1)*block:]
	clear(down[copy(down, weights):])
	Active().addScaled(down[block:], down, rows-1, block, block, block, 1)
	totals, sum := down[(rows-1)*block:], 0.0
	for c, total := range totals {
		sum += float64(total)
		across[c] = float32(sum)
	}

	clear(counts)
	own := NewKey(uint64(k.high)<<32|uint64(k.low), uint64(position), 0)
	for done := 0; done < draws; done += block {
		pairs := uniform[:2*min(block, draws-done)]
		own.Uniform(pairs, uint32(2*done))
		for ; len(pairs) >= 2; pairs = pairs[2:] {
			c := firstAbove(pairs[0]*across[block-1], across, block, 1)
			r := firstAbove(pairs[1]*totals[c], down[c:], rows, block)
			counts[min(r*block+c, len(counts)-1)]++
		}
	}
}

// firstAbove returns the first i < n with sums[i*stride] > target, or else n−1. The sums rise from 0. It
// compares their bits and does not branch, since no branch on a random target can be predicted.
func firstAbove(target float32, sums []float32, n, stride int) int {
	limit, first := int64(math.Float32bits(target)), 0
	for n > 1 {
		half := n / 2
		notAbove := (int64(math.Float32bits(sums[(first+half-1)*stride])) - limit - 1) >> 63
		first += half & int(notAbove)
		n -= half
	}
	return first
}
