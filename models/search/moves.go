package search

import (
	"math"
	"slices"
)

// mover is a state with moves of its own, for annealMoves. Each makeMove is followed by keep or undo.
type mover interface {
	// makeMove makes a random move, and returns the rise in energy and the work that it took.
	makeMove() (rise, work float64)
	keep(rise float64)
	undo()
}

// annealMoves spends a run on a few annealings, with Metropolis's rule. It first descends for that many moves.
func annealMoves(r *run, m mover, g *ising, descent int) {
	const annealings, workPerReport = 4, 2e5
	try := func(temperature float64) (work float64) {
		rise, work := m.makeMove()
		if rise > 0 && rise > temperature*r.random.ExpFloat64() {
			m.undo()
		} else {
			m.keep(rise)
		}
		return work
	}
	for k := 0; k < descent && r.ctx.Err() == nil; k++ {
		try(0)
	}
	hot, cold := temperaturesOfMoves(r, m, g.resolution)
	for r.goesOn() {
		_, cooled := math.Modf(annealings * r.progress())
		temperature, work := hot*math.Pow(cold/hot, cooled), 0.0
		for work < workPerReport {
			work += try(temperature)
		}
		r.spend(work)
	}
}

// temperaturesOfMoves looks at the moves that lead up from a local minimum.
// Hot lets a fair share of them happen, and cold hardly even the least.
func temperaturesOfMoves(r *run, m mover, resolution float64) (hot, cold float64) {
	const samples = 1000
	var rises []float64
	for k := 0; k < samples && r.ctx.Err() == nil; k++ {
		rise, _ := m.makeMove()
		m.undo()
		if rise > resolution {
			rises = append(rises, rise)
		}
	}
	if len(rises) == 0 {
		return 1, 1
	}
	slices.Sort(rises)
	return rises[len(rises)/10] / 3, rises[len(rises)/200] / 10
}
