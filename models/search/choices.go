package search

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// none is the option of leaving all of a variable's bits off.
const none = -1

// choices is a problem seen as variables that each turn on one of their bits, or none. No state of it
// pays the penalty for two bits of a group, so no move has that barrier to cross.
type choices struct {
	g *ising
	// linear is what each bit alone adds to the energy.
	linear []float64
	// options lists each variable's units. A unit that is in no group is a variable of its own.
	options [][]int32
	// rows counts the first variables, if they form an assignment: no two of them then take the option of one index.
	rows int
	// linked lists, for each variable, the others whose choice can change the cost of its own.
	linked [][]int32
	// pairs, unless it would be too large, has a row for each option of each variable. The row holds the option's
	// coefficient with each choice of each linked variable in turn, beginning with none.
	pairs [][][]float64
}

// findChoices returns nil unless most of the units are in groups.
func findChoices(g *ising) *choices {
	if g.symmetric {
		return nil
	}
	c := &choices{g: g, linear: make([]float64, g.size())}
	for i := range c.linear {
		_, couplings := g.around(i)
		c.linear[i] = 2 * (g.fields[i] - floats.Sum(couplings))
	}
	excluded := exclusions(g, c.linear)
	if !areObeyed(g, excluded) {
		return nil
	}
	rows, rowOf := cover(excluded, nil)
	// Pairs alone are no evidence, since any strong coupling makes one, and a flip at a time crosses them.
	grouped := 0
	for _, row := range rows {
		if len(row) > 2 {
			grouped += len(row)
		}
	}
	if 2*grouped <= g.size() {
		return nil
	}
	columns, columnOf := cover(excluded, rowOf)
	c.arrange(rows, columns, rowOf, columnOf)
	c.tabulatePairs()
	return c
}

// arrange makes the variables. Of an assignment's two sides it takes the one with fewer links: in a tour,
// that is the positions, each of which touches only the next and the last.
func (c *choices) arrange(rows, columns [][]int32, rowOf, columnOf []int32) {
	byRows, byColumns := asGrid(rows, columns, columnOf), asGrid(columns, rows, rowOf)
	if byRows == nil || byColumns == nil {
		c.link(rows, nil)
		return
	}
	transposed := *c
	c.link(byRows, columnOf)
	transposed.link(byColumns, rowOf)
	if transposed.links() < c.links() {
		*c = transposed
	}
}

// link takes groups as the variables. Units of one column, if there are columns, are never on together.
func (c *choices) link(groups [][]int32, columnOf []int32) {
	c.options = slices.Clone(groups)
	if columnOf != nil {
		c.rows = len(groups)
	}
	variableOf := slices.Repeat([]int32{-1}, c.g.size())
	for v, group := range groups {
		for _, unit := range group {
			if unit != none {
				variableOf[unit] = int32(v)
			}
		}
	}
	for unit, v := range variableOf {
		if v < 0 {
			variableOf[unit] = int32(len(c.options))
			c.options = append(c.options, []int32{int32(unit)})
		}
	}
	c.linked = make([][]int32, len(c.options))
	for unit, v := range variableOf {
		neighbours, _ := c.g.around(unit)
		for _, j := range neighbours {
			sameColumn := columnOf != nil && columnOf[unit] >= 0 && columnOf[unit] == columnOf[j]
			if variableOf[j] != v && !sameColumn {
				c.linked[v] = append(c.linked[v], variableOf[j])
			}
		}
	}
	for v, linked := range c.linked {
		slices.Sort(linked)
		c.linked[v] = slices.Clone(slices.Compact(linked))
	}
}

func (c *choices) links() (count int) {
	for _, linked := range c.linked {
		count += len(linked)
	}
	return count
}

func (c *choices) tabulatePairs() {
	const mostCells = 1 << 24
	widths, cells := make([]int, len(c.options)), 0
	for v, linked := range c.linked {
		for _, other := range linked {
			widths[v] += 1 + len(c.options[other])
		}
		cells += widths[v] * len(c.options[v])
	}
	if cells > mostCells {
		return
	}
	c.pairs = make([][][]float64, len(c.options))
	for v, options := range c.options {
		for _, unit := range options {
			row := make([]float64, 0, widths[v])
			for _, other := range c.linked[v] {
				for option := none; option < len(c.options[other]); option++ {
					row = append(row, c.pair(unit, c.unit(int(other), option)))
				}
			}
			c.pairs[v] = append(c.pairs[v], row)
		}
	}
}

// unit is the bit that an option turns on, or none.
func (c *choices) unit(v, option int) int32 {
	if option == none {
		return none
	}
	return c.options[v][option]
}

func (c *choices) pair(i, j int32) float64 {
	if i == none || j == none {
		return 0
	}
	return 4 * c.g.coupling(i, j)
}

// cost is what an option of variable v adds to the energy, given what the others have chosen.
func (c *choices) cost(v, option int, chosen []int) float64 {
	unit := c.unit(v, option)
	if unit == none {
		return 0
	}
	cost := c.linear[unit]
	if c.pairs == nil {
		for _, other := range c.linked[v] {
			cost += c.pair(unit, c.unit(int(other), chosen[other]))
		}
		return cost
	}
	row, at := c.pairs[v][option], 1
	for _, other := range c.linked[v] {
		cost += row[at+chosen[other]]
		at += 1 + len(c.options[other])
	}
	return cost
}
