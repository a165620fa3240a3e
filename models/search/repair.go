package search

import (
	"math/rand/v2"
	"slices"
)

// suitsRepair reports whether the couplings look like the squares of long sums, P·(Σ wᵢ·xᵢ − c)², which is how a
// capacity or a count is imposed. Two neighbours of a unit are then joined,
// and their three couplings have a positive product.
func suitsRepair(g *ising) bool {
	const samples, share = 400, 0.7
	if !suitsTabu(g) {
		return false
	}
	random, agreeing := rand.New(rand.NewPCG(0, 0)), 0
	for range samples {
		neighbours, couplings := g.around(random.IntN(g.size()))
		if len(neighbours) < 2 {
			continue
		}
		a, b := random.IntN(len(neighbours)), random.IntN(len(neighbours))
		if couplings[a]*couplings[b]*g.coupling(neighbours[a], neighbours[b]) > 0 {
			agreeing++
		}
	}
	return agreeing >= share*samples
}

// repairer makes compound moves: it flips a unit or two at random, holds them, and descends with the others. Whatever
// constraint the first flips broke is then mended, so that moves are judged by the objective and not by the penalty.
type repairer struct {
	*walker
	run *run
	// before is the state to return to if a move is refused.
	before *walker
}

// annealWithRepairs is the Repair method.
func annealWithRepairs(r *run, g *ising) {
	start := slices.Clone(r.start)
	if start == nil {
		start = randomSpins(g.size(), r.random)
	}
	s := &repairer{walker: newWalker(g), before: newWalker(g), run: r}
	s.moveTo(g.descend(start).spins)
	s.before.copy(s.walker)
	r.offer(s.candidate)
	annealMoves(r, s, g, 2*g.size())
}

func (s *repairer) makeMove() (rise, work float64) {
	const mostRepairs = 12
	var held [2]int
	kicks := 1 + s.run.random.IntN(len(held))
	for k := range held {
		held[k] = held[0]
		if k < kicks {
			held[k] = s.run.random.IntN(len(s.costs))
			s.flip(held[k])
		}
	}
	flips := kicks
	for ; flips < kicks+mostRepairs; flips++ {
		best, lowest := -1, -s.g.resolution
		for unit, cost := range s.costs {
			if cost < lowest && unit != held[0] && unit != held[1] {
				best, lowest = unit, cost
			}
		}
		if best < 0 {
			break
		}
		s.flip(best)
	}
	return s.energy - s.before.energy, float64(flips+1) * s.flipWork()
}

func (s *repairer) keep(float64) {
	s.before.copy(s.walker)
	s.run.offer(s.candidate)
}

func (s *repairer) undo() { s.copy(s.before) }
