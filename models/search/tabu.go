package search

import (
	"math"
	"slices"
)

// suitsTabu reports whether a move, which looks at every unit, costs little more than the flip that it makes.
func suitsTabu(g *ising) bool { return g.meanDegree() >= float64(g.size())/20 }

// tabuWalk knows the move before which each unit may not flip again.
type tabuWalk struct {
	*walker
	run     *run
	freedAt []int32
}

// tabuSearch is the Tabu method: a series of walks, each from a shaken copy of a good state.
func tabuSearch(r *run, g *ising) {
	// restartAfter is the number of walks in a row that may fail to improve on a state before it is given up.
	const restartAfter = 20
	size := g.size()
	w := &tabuWalk{walker: newWalker(g), run: r, freedAt: make([]int32, size)}
	base := candidate{r.start, math.Inf(1)}
	for failures, first := 0, true; first || r.goesOn(); first = false {
		if base.spins == nil || failures == restartAfter {
			base, failures = candidate{randomSpins(size, r.random), math.Inf(1)}, 0
		}
		from := slices.Clone(base.spins)
		if !math.IsInf(base.energy, 1) {
			for range 1 + r.random.IntN(1+size/3) {
				from[r.random.IntN(size)] *= -1
			}
		}
		found := w.walk(from)
		failures++
		if found.energy < base.energy-g.resolution {
			failures = 0
		}
		if found.energy <= base.energy+g.resolution {
			base = found
		}
	}
}

// walk moves from a state until it has long found nothing better, and returns the best that it passed.
func (w *tabuWalk) walk(from spins) candidate {
	const movesPerReport = 256
	size, random := w.g.size(), w.run.random
	w.moveTo(from)
	clear(w.freedAt)
	w.run.spend(2 * float64(len(w.g.neighbours)))
	w.run.offer(w.candidate)
	best := w.clone()
	// The best tenure varies widely between problems, so each walk draws its own.
	tenure := int(math.Pow(1+float64(size)/8, random.Float64()))
	spread := min(10, 1+size/2)
	patience := int32(200 + 5*size)
	for move, improvedAt := int32(1), int32(0); move-improvedAt < patience; move++ {
		unit := w.bestMove(move, best.energy-w.energy-w.g.resolution)
		w.flip(unit)
		w.freedAt[unit] = move + int32(1+tenure+random.IntN(spread))
		if w.energy < best.energy-w.g.resolution {
			copy(best.spins, w.spins)
			best.energy, improvedAt = w.energy, move
		}
		w.run.offer(w.candidate)
		if move%movesPerReport == 0 {
			w.run.spend(movesPerReport * w.flipWork())
			if !w.run.goesOn() {
				break
			}
		}
	}
	return best
}

// bestMove returns the cheapest flip that is allowed, or that costs less than aspiration and so sets a record.
// The scan begins at random, which breaks ties.
func (w *tabuWalk) bestMove(move int32, aspiration float64) int {
	first := w.run.random.IntN(len(w.costs))
	best, lowest := first, math.Inf(1)
	for _, span := range [2][2]int{{first, len(w.costs)}, {0, first}} {
		from, to := span[0], span[1]
		for k, cost := range w.costs[from:to] {
			if cost < lowest && (w.freedAt[from+k] <= move || cost < aspiration) {
				best, lowest = from+k, cost
			}
		}
	}
	return best
}
