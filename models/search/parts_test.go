package search

import (
	"math"
	"slices"
	"testing"

	"github.com/deepbelief/deepbelief/dataset/problems"
	"github.com/deepbelief/deepbelief/internal/oracle"
)

func TestAStateOfTheCoreKeepsItsEnergyWhenExpanded(t *testing.T) {
	for seed := range uint64(20) {
		b := newBuilder([]problems.Format{problems.Gset, problems.Ising, problems.QUBO}[seed%3], 400, seed)
		b.addRandom(0.012, true, []func() float64{b.sign, b.NormFloat64}[seed%2])
		whole := isingOf(b.Problem)
		r := reduce(t.Context(), whole)
		if r.core.size() > 380 {
			t.Errorf("problem %d kept %d of 400 units", seed, r.core.size())
		}
		start := randomSpins(b.Size, b.Rand)
		core := r.restrict(start)
		expanded := b.Energy(r.expand(core).values(b.Off()))
		oracle.Close(t, "the expanded energy", expanded, r.core.energy(core), 1e-9)
		if expanded > whole.energy(start) {
			t.Errorf("problem %d: expansion raised the energy from %g to %g", seed, whole.energy(start), expanded)
		}
	}
}

func TestATreeOfAnySizeIsSolvedExactly(t *testing.T) {
	b := newBuilder(problems.Gset, 5000, 1)
	for i := 1; i < b.Size; i++ {
		b.add(i, max(0, i-1-b.IntN(3)), 1)
	}
	result := oracle.Must(Solve(t.Context(), b.Problem, Settings{}))
	if cut := b.Cut(result.Best.State); cut != 4999 || !result.Optimal {
		t.Errorf("the cut is %g and Optimal is %v; want every edge, proved", cut, result.Optimal)
	}
}

func TestRecombinationIsNoWorseThanEitherParent(t *testing.T) {
	for seed := range uint64(20) {
		b := newBuilder(problems.Ising, 300, seed)
		b.addRandom(0.007, seed%2 == 0, b.NormFloat64)
		g := isingOf(b.Problem)
		c, donor := g.descend(randomSpins(b.Size, b.Rand)), g.descend(randomSpins(b.Size, b.Rand))
		parents := min(c.energy, donor.energy)
		newRecombiner(g).improve(&c, donor.spins)
		oracle.Close(t, "the summed energy", c.energy, g.energy(c.spins), 1e-9)
		if c.energy >= parents {
			t.Errorf("problem %d: the energy is %g, and the better parent's %g", seed, c.energy, parents)
		}
	}
}

func TestTheLadderServesEachScaleOfCoefficients(t *testing.T) {
	p, _ := plantedLattice(16, 1)
	for _, term := range slices.Clone(p.Terms) {
		p.Terms = append(p.Terms, problems.Term{I: term.I + p.Size, J: term.J + p.Size, Value: 1e6 * term.Value})
	}
	p.Size *= 2
	var near [3]int
	for _, temperature := range oracle.Must(newLandscape(t.Context(), isingOf(p), 1)).ladder.schedule(0, 1000) {
		near[int(min(max(math.Round(math.Log10(temperature)/3), 0), 2))]++
	}
	if near[0] < 300 || near[1] > 100 || near[2] < 300 {
		t.Errorf("the sweeps near the temperatures 1, 1e3 and 1e6 number %v", near)
	}
}

func TestStrongCouplingsAreNotTakenForPenalties(t *testing.T) {
	for _, density := range []float64{0.1, 1} {
		b := newBuilder(problems.QUBO, 300, 1)
		b.addRandom(density, true, func() float64 { return 2*b.Float64() - 1 })
		if g := isingOf(b.Problem); findChoices(g) != nil || suitsRepair(g) {
			t.Errorf("a random problem of density %g was taken to have constraints", density)
		}
	}
}

func TestAThinnedScheduleStillEndsCold(t *testing.T) {
	oracle.Near(t, "the schedule", thinned([]float64{5, 4, 3, 2, 1, 0}, 3), []float64{4, 2, 0}, 0)
}

// The grids are wide, square and tall, and some cells are missing. A loose bit is tied to a cell.
func TestMovesAmongChoicesKeepTheTrueEnergy(t *testing.T) {
	for _, shape := range [][2]int{{4, 7}, {6, 6}, {7, 4}, {5, 1}} {
		rows, columns := shape[0], shape[1]
		b := newBuilder(problems.QUBO, rows*columns+1, 1)
		b.addRandom(0.2, true, b.NormFloat64)
		missing := func(bit int) bool { return bit == 1 }
		// A total of ½ allows one bit or none, as the side with more groups needs.
		total := map[bool]float64{true: 1, false: 0.5}
		for r := range rows {
			b.require(slices.DeleteFunc(stride(r*columns, 1, columns), missing), nil, total[rows <= columns], 50)
		}
		for c := range columns {
			b.require(slices.DeleteFunc(stride(c, columns, rows), missing), nil, total[columns <= rows], 50)
		}
		g := isingOf(b.Problem)
		c := findChoices(g)
		if c == nil || (c.rows > 0) != (columns > 1) {
			t.Fatalf("the groups of a %v grid were taken as %v", shape, c)
		}
		s := c.newChooser(&run{random: b.Rand, list: newShortlist(g, 1)})
		s.reverses = c.rows > 4
		if rows == columns {
			c.pairs = nil // as for a large problem
		}
		for range 2000 {
			if rise, _ := s.makeMove(); b.IntN(2) == 0 {
				s.keep(rise)
			} else {
				s.undo()
			}
		}
		oracle.Close(t, "the summed energy", s.energy, g.energy(s.spins()), 1e-6)
	}
}
