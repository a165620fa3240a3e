package kernel

// unitRoutines is the part of a Tier that serves particular kinds of unit. Most are described by the
// function of the same name that exports them.
type unitRoutines struct {
	linear            func(dst, src []float32, slope, offset float32)
	product, quotient func(dst, x, y []float32)
	mix               func(dst, share, x, y []float32)
	logisticBackward  func(dst, grad, mean []float32)
	log, squareRoot   func(dst, src []float32)
	wideSum           func(src []float32) float64
	wideDot           func(x, y []float32) float64
	// greatest sets dst[c] to the largest src[r*len(dst)+c] for r < rows, which is at least 1.
	greatest func(dst, src []float32, rows int)
	// logMixture is Σ log(q + p·factors) over that many tiles. It takes one log of each lane's product.
	logMixture func(p, q, factors []float32, rows int) float64

	dropout  func(dst, src []float32, keep, scale float32, position, key0, key1 uint32)
	binomial func(dst, p []float32, trials int, position, key0, key1 uint32)
	normal   func(dst []float32, position, key0, key1 uint32)
	tail     func(logMass, mean, variance, cut []float32)
	drawTail func(dst, cut []float32, position, key0, key1 uint32)

	// The rest work on a panel: a block with a row for each state and a column for each group. They may
	// round the numbers of groups and of states up to whole tiles, in every slice.

	// toPanel sets panel[k][g] = row[starts[g]+k] for k < states.
	toPanel func(panel, row []float32, starts []uint32, states int)
	// fromPanel is its inverse, for groups that lie end to end. It may write up to a block past the last.
	fromPanel func(row, panel []float32, starts []uint32, states int)
	// softmaxPanel turns the first widths[g] cells of column g into their softmax, which is
	// exp(cell − largest[g])/total[g].
	softmaxPanel func(panel, widths, largest, total []float32, states int)
	// choose draws one of the first widths[g] states of column g, in proportion to its cell, with the number
	// at position+starts[g]. If they do not have a positive sum, chosen[g] may be past them.
	choose func(chosen, panel, widths []float32, starts []uint32, states int, position, key0, key1 uint32)
}
