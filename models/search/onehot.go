package search

import "slices"

// chooser is a state of choices, and the move that is being tried on it.
type chooser struct {
	*choices
	run *run
	// chosen is the index of each variable's option, or none.
	chosen []int
	// holder is the row that has each column of an assignment, or none.
	holder []int
	energy float64
	move   []change
	// reverses is set for an assignment in which each row touches few others, as in a tour.
	reverses bool
}

// change gives a variable another option. While the move is applied, it holds the option that was given up.
type change struct{ variable, option int }

// anneal is the OneHot method.
func (c *choices) anneal(r *run) { annealMoves(r, c.newChooser(r), c.g, 20*c.g.size()) }

func (c *choices) newChooser(r *run) *chooser {
	s := &chooser{choices: c, run: r, chosen: make([]int, len(c.options))}
	s.reverses = c.rows > 4 && c.links() <= 4*len(c.options)
	s.shuffle()
	return s
}

// shuffle makes random choices.
func (s *chooser) shuffle() {
	for v, options := range s.options {
		s.chosen[v] = s.run.random.IntN(len(options))
	}
	if s.rows > 0 {
		s.holder = s.run.random.Perm(len(s.options[0]))
		for column, row := range s.holder {
			if row < s.rows {
				s.chosen[row] = column
			} else {
				s.holder[column] = none
			}
		}
	}
	state := s.g.candidate(s.spins())
	s.energy = state.energy
	s.run.offer(state)
}

func (s *chooser) spins() spins {
	state := slices.Repeat(spins{-1}, s.g.size())
	for v, option := range s.chosen {
		unit := s.unit(v, option)
		if unit != none {
			state[unit] = 1
		}
	}
	return state
}

func (s *chooser) keep(rise float64) {
	s.energy += rise
	for _, c := range s.move {
		if c.variable < s.rows {
			s.holder[c.option] = none
		}
	}
	for _, c := range s.move {
		if c.variable < s.rows {
			s.holder[s.chosen[c.variable]] = c.variable
		}
	}
	if s.run.list.wants(s.energy) {
		s.run.offer(candidate{s.spins(), s.energy})
	}
}

func (s *chooser) propose() {
	random := s.run.random
	v := random.IntN(len(s.options))
	s.move = s.move[:0]
	switch {
	case v >= s.rows:
		s.proposeOption(v)
	case s.reverses && random.IntN(2) == 0:
		s.proposeReordering(v)
	default:
		s.proposeCycle(v)
	}
}

// proposeCycle gives a row another's column. That row takes the one that was left or, at times, a third row's.
func (s *chooser) proposeCycle(first int) {
	row := first
	for range 1 + s.run.random.IntN(2) {
		column := s.run.random.IntN(len(s.holder))
		next := s.holder[column]
		if next == row || next == first {
			break
		}
		s.move = append(s.move, change{row, column})
		if next == none {
			return
		}
		row = next
	}
	s.move = append(s.move, change{row, s.chosen[first]})
}

// proposeOption gives a variable another option. Half of the time it trades with a linked variable instead,
// which keeps the count of each option, as a capacity or a balance may require.
func (s *chooser) proposeOption(v int) {
	random, count := s.run.random, len(s.options[v])
	if count > 1 && len(s.linked[v]) > 0 && random.IntN(2) == 0 {
		other := int(s.linked[v][random.IntN(len(s.linked[v]))])
		if other >= s.rows && len(s.options[other]) == count && s.chosen[other] != s.chosen[v] {
			s.move = append(s.move, change{v, s.chosen[other]}, change{other, s.chosen[v]})
			return
		}
	}
	option := random.IntN(count)
	if option == s.chosen[v] {
		option = none
	}
	s.move = append(s.move, change{v, option})
}

// proposeReordering takes a stretch of rows from first on, around the end if need be. It reverses their choices,
// which is a tour's 2-opt move, or rotates them, which carries a few stops elsewhere.
func (s *chooser) proposeReordering(first int) {
	const mostCarried = 3
	random := s.run.random
	length := 3 + random.IntN(s.rows/2-1)
	reverse, turn := random.IntN(2) == 0, 1+random.IntN(mostCarried)
	if random.IntN(2) == 0 {
		turn = length - turn
	}
	for k := range length {
		from := (k + turn) % length
		if reverse {
			from = length - 1 - k
		}
		s.move = append(s.move, change{(first + k) % s.rows, s.chosen[(first+from)%s.rows]})
	}
}

// makeMove makes a move's changes one by one.
func (s *chooser) makeMove() (rise, work float64) {
	const workPerMove, workPerChange = 100, 25
	workPerLink := 5.0
	if s.pairs == nil {
		workPerLink = 100
	}
	s.propose()
	for k := range s.move {
		c := &s.move[k]
		v := c.variable
		rise += s.cost(v, c.option, s.chosen) - s.cost(v, s.chosen[v], s.chosen)
		s.exchange(c)
		work += workPerChange + workPerLink*float64(len(s.linked[v]))
	}
	return rise, work + workPerMove
}

func (s *chooser) undo() {
	for k := range s.move {
		s.exchange(&s.move[k])
	}
}

// exchange swaps a change's option with its variable's.
func (s *chooser) exchange(c *change) {
	s.chosen[c.variable], c.option = c.option, s.chosen[c.variable]
}
