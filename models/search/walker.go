package search

// walker is a state that knows the cost of each flip.
type walker struct {
	g *ising
	candidate
	costs []float64
}

func newWalker(g *ising) *walker {
	return &walker{g: g, candidate: candidate{spins: make(spins, g.size())}, costs: make([]float64, g.size())}
}

// moveTo works everything out afresh, which also clears the rounding of earlier flips.
func (w *walker) moveTo(s spins) {
	copy(w.spins, s)
	w.energy = w.g.energy(s)
	for i := range s {
		w.costs[i] = w.g.flipCost(i, s)
	}
}

func (w *walker) copy(from *walker) {
	copy(w.spins, from.spins)
	copy(w.costs, from.costs)
	w.energy = from.energy
}

func (w *walker) flip(unit int) {
	costs, s := w.costs, w.spins
	w.energy += costs[unit]
	costs[unit], s[unit] = -costs[unit], -s[unit]
	change := -4 * float64(s[unit])
	neighbours, couplings := w.g.around(unit)
	for k, j := range neighbours {
		costs[j] += change * couplings[k] * float64(s[j])
	}
}

// flipWork is the work of choosing a flip among all, and making it.
func (w *walker) flipWork() float64 { return 30 + float64(len(w.costs)) + 1.5*w.g.meanDegree() }
