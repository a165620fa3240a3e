package models

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/units"
)

// An RBM's blanks have an exact distribution whenever one of two sums is short: that over the blanks' own states
// with the hidden units summed out, or that over the hidden states with the blanks summed out.
//
// A blank Gaussian is summed by the trapezoid rule. Under binary hidden units its density is a mixture of normals of
// one σ, for which nodes nodeSpacing·σ apart have a relative error of 2·exp(−2π²/nodeSpacing²), under 10⁻⁵.
const (
	nodeSpacing = 1.25
	// fineSpacing is for a unit whose quantiles are wanted.
	fineSpacing = 0.125
	// nodeReach is how many σ the nodes go beyond the furthest mean.
	nodeReach = 5
	// exactBudget is the most units that a row's sum may evaluate. Chains take about as long.
	exactBudget = 1 << 21
	// termCost is what each term costs besides its units, in units.
	termCost = 48
)

// noUnit is the fine unit of a question that wants no quantiles.
const noUnit = -1

// choice is one state of a variable: the value of one of its units, with any others 0.
type choice struct {
	unit      int
	value     float32
	logWeight float64
}

// exactSum is the distribution of one row's blanks, as a list of terms. A term is a choice for each variable, and
// the last variable changes fastest. It serves one goroutine.
type exactSum struct {
	*RBM
	fineUnit int
	// choicesByUnit has the states of the visible variable that begins at each unit, once they have been needed.
	choicesByUnit map[int][]choice

	// blanks lists the row's blank units.
	blanks []int
	// overHidden says that the variables are the hidden units, and not the blanks.
	overHidden bool
	variables  [][]choice
	// other is the units that are summed out. coupling has a row of weights to them for each unit of the variables.
	other    units.Side
	coupling kernel.Matrix
	// inputs holds the other units' input before any variable, and then after each.
	inputs        [][]float32
	probabilities []float64
}

func newExactSum(r *RBM, fineUnit int) *exactSum {
	return &exactSum{RBM: r, fineUnit: fineUnit, choicesByUnit: map[int][]choice{}}
}

// plan picks the shorter sum for a row, and reports false if both are too long.
func (s *exactSum) plan(row []float32) bool {
	s.blanks = s.blanks[:0]
	for unit, x := range row {
		if dense.IsBlank(x) {
			s.blanks = append(s.blanks, unit)
		}
	}
	overBlanks, overHidden := s.listBlanks(), math.Inf(1)
	if isBinary(s.Hidden) {
		overHidden = math.Exp2(float64(s.Hidden.Size())) * float64(len(s.blanks)+termCost)
	}
	s.overHidden, s.other = false, s.Hidden
	if overHidden < min(overBlanks, exactBudget) {
		keep := make([]bool, len(row))
		for _, unit := range s.blanks {
			keep[unit] = true
		}
		side, err := s.Visible.Select(keep)
		if err == nil { // not every kind of group can be divided
			s.overHidden, s.other = true, side
			return true
		}
	}
	return overBlanks <= exactBudget
}

func isBinary(side units.Side) bool {
	return !slices.ContainsFunc(side, func(group units.Group) bool {
		_, binary := group.(units.Bernoulli)
		return !binary
	})
}

// listBlanks makes the blanks the variables, and returns the cost of their sum, which may be infinite.
func (s *exactSum) listBlanks() float64 {
	s.variables = s.variables[:0]
	cost := float64(s.Hidden.Size() + termCost)
	for next := 0; next < len(s.blanks); {
		unit := s.blanks[next]
		choices, listed := s.choicesByUnit[unit]
		if !listed {
			choices = s.choicesAt(unit)
			s.choicesByUnit[unit] = choices
		}
		cost *= float64(len(choices))
		if choices == nil || cost > exactBudget {
			return math.Inf(1)
		}
		s.variables = append(s.variables, choices)
		width := choices[len(choices)-1].unit - unit + 1
		next += width
	}
	return cost
}

// choicesAt returns the states of the visible variable that begins at a unit, or nil if they cannot be listed.
func (s *exactSum) choicesAt(unit int) (choices []choice) {
	sigma := noiseOf(s.Visible, unit)
	if sigma > 0 {
		return s.nodesAt(unit, sigma)
	}
	group, _ := groupAt(s.Visible, unit)
	discrete, ok := group.(units.Discrete)
	if !ok {
		return nil
	}
	width, states := discrete.Variable()
	logBases := s.Visible.StateLogBases(units.Variable{Span: units.Span{From: unit, To: unit + width}, States: states})
	for i, state := range states {
		c := choice{unit: unit + state.Unit, value: state.Value}
		c.logWeight = float64(state.Value * s.VisibleBias.Float32s()[c.unit])
		if logBases != nil {
			c.logWeight += logBases[i]
		}
		choices = append(choices, c)
	}
	return choices
}

// groupAt returns the group that holds a unit, and the unit's place in it.
func groupAt(side units.Side, unit int) (units.Group, int) {
	for group, span := range side.Groups() {
		if unit >= span.From && unit < span.To {
			return group, unit - span.From
		}
	}
	return nil, 0
}

// noiseOf is the σ of a Gaussian unit, and 0 for any other.
func noiseOf(side units.Side, unit int) float64 {
	group, place := groupAt(side, unit)
	switch gaussian := group.(type) {
	case units.Gaussian:
		if gaussian.Sigma == 0 {
			return 1
		}
		return gaussian.Sigma
	case units.LearnedGaussian:
		return math.Sqrt(float64(gaussian.Variances()[place]))
	}
	return 0
}

// nodesAt covers every mean that the hidden states can give a Gaussian unit.
func (s *exactSum) nodesAt(unit int, sigma float64) (nodes []choice) {
	if !isBinary(s.Hidden) {
		return nil
	}
	bias := float64(s.VisibleBias.Float32s()[unit])
	least, most := bias, bias
	for _, weight := range dense.Row(dense.View(s.Weights), unit) {
		least += float64(min(weight, 0))
		most += float64(max(weight, 0))
	}
	variance, spacing := sigma*sigma, nodeSpacing*sigma
	if unit == s.fineUnit {
		spacing = fineSpacing * sigma
	}
	low, high := variance*least-nodeReach*sigma, variance*most+nodeReach*sigma
	count := math.Ceil((high-low)/spacing) + 1
	if count*termCost > exactBudget {
		return nil
	}
	for i := range int(count) {
		value := low + float64(i)*spacing
		nodes = append(nodes, choice{unit: unit, value: float32(value), logWeight: value*bias - value*value/(2*variance)})
	}
	return nodes
}

// solve finds each term's probability for the row that was planned, given the hidden input from its known cells.
func (s *exactSum) solve(hiddenInput []float32) {
	first := hiddenInput
	s.coupling = dense.View(s.Weights)
	if s.overHidden {
		first = s.listHidden(hiddenInput)
	}
	for len(s.inputs) <= len(s.variables) {
		s.inputs = append(s.inputs, nil)
	}
	for depth := range s.inputs {
		s.inputs[depth] = append(s.inputs[depth][:0], first...)
	}
	s.probabilities = s.probabilities[:0]
	s.addTerms(0, 0)
	const negligible = -30
	largest := floats.Max(s.probabilities)
	for term, logWeight := range s.probabilities {
		s.probabilities[term] = 0
		if logWeight-largest > negligible {
			s.probabilities[term] = math.Exp(logWeight - largest)
		}
	}
	floats.Scale(1/floats.Sum(s.probabilities), s.probabilities)
}

// listHidden makes the hidden units the variables, and returns the blanks' biases.
func (s *exactSum) listHidden(hiddenInput []float32) (biases []float32) {
	s.variables = s.variables[:0]
	for j, input := range hiddenInput {
		s.variables = append(s.variables, []choice{{unit: j}, {unit: j, value: 1, logWeight: float64(input)}})
	}
	weights := s.coupling
	s.coupling = kernel.Dense(make([]float32, len(hiddenInput)*len(s.blanks)), len(hiddenInput), len(s.blanks))
	for i, unit := range s.blanks {
		biases = append(biases, s.VisibleBias.Float32s()[unit])
		for j, weight := range dense.Row(weights, unit) {
			dense.Row(s.coupling, j)[i] = weight
		}
	}
	return biases
}

// addTerms appends the log weight of every way to choose the variables from depth onward.
func (s *exactSum) addTerms(depth int, logWeight float64) {
	if depth == len(s.variables) {
		s.probabilities = append(s.probabilities, logWeight+s.other.LogPartition(s.inputs[depth]))
		return
	}
	for _, c := range s.variables[depth] {
		copy(s.inputs[depth+1], s.inputs[depth])
		kernel.AddScaled(s.inputs[depth+1], dense.Row(s.coupling, c.unit), c.value)
		s.addTerms(depth+1, logWeight+c.logWeight)
	}
}

// eachChoice visits the choices that make a term.
func (s *exactSum) eachChoice(term int, visit func(choice)) {
	for _, choices := range slices.Backward(s.variables) {
		visit(choices[term%len(choices)])
		term /= len(choices)
	}
}

// otherInput is the input of the summed-out units in a term. It lasts until the next call.
func (s *exactSum) otherInput(term int) []float32 {
	input := s.inputs[len(s.variables)]
	copy(input, s.inputs[0])
	s.eachChoice(term, func(c choice) { kernel.AddScaled(input, dense.Row(s.coupling, c.unit), c.value) })
	return input
}

// eachMean visits every term's probability, with each blank unit's mean in that term. It may skip a mean of 0.
func (s *exactSum) eachMean(visit func(probability float64, unit int, mean float32)) {
	for term, probability := range s.probabilities {
		switch {
		case probability == 0:
		case s.overHidden:
			means := s.otherInput(term)
			s.other.Mean(means, means)
			for i, unit := range s.blanks {
				visit(probability, unit, means[i])
			}
		default:
			s.eachChoice(term, func(c choice) { visit(probability, c.unit, c.value) })
		}
	}
}

// fillMeans replaces the row's blanks by their means.
func (s *exactSum) fillMeans(row []float32) {
	sums := make([]float64, len(row))
	s.eachMean(func(probability float64, unit int, mean float32) { sums[unit] += probability * float64(mean) })
	for _, unit := range s.blanks {
		row[unit] = float32(sums[unit])
	}
}

// marginal is the distribution of the fine unit.
func (s *exactSum) marginal() normals {
	mixture := normals{sigma: noiseOf(s.Visible, s.fineUnit)}
	if !s.overHidden {
		mixture.sigma *= fineSpacing / 2 // which joins the nodes smoothly, and widens the whole by 0.2%
	}
	shares := map[float32]int{} // many terms have the same node
	s.eachMean(func(probability float64, unit int, mean float32) {
		if unit != s.fineUnit {
			return
		}
		at, seen := shares[mean]
		if seen {
			mixture.shares[at] += probability
			return
		}
		shares[mean] = len(mixture.means)
		mixture.add(probability, float64(mean))
	})
	return mixture
}

// draw replaces the row's blanks by a sample. The term is the one at a place from 0 to 1. It gives the hidden
// states, and they the blanks, so that a Gaussian is not confined to the nodes.
func (s *exactSum) draw(row []float32, place float64, noise units.Noise) {
	term := pickAt(s.probabilities, place)
	hidden := make([]float32, s.Hidden.Size())
	if s.overHidden {
		s.eachChoice(term, func(c choice) { hidden[c.unit] = c.value })
	} else {
		s.Hidden.Draw(hidden, s.otherInput(term), noise)
	}
	visible := slices.Clone(s.VisibleBias.Float32s())
	for _, unit := range s.blanks {
		visible[unit] += kernel.Dot(dense.Row(dense.View(s.Weights), unit), hidden)
	}
	s.Visible.Draw(visible, visible, noise.Skip(len(hidden)))
	dense.FillBlanks(row, visible)
}

// pickAt returns the index at which the probabilities' running sum passes place.
func pickAt(probabilities []float64, place float64) (picked int) {
	for i, probability := range probabilities {
		if probability > 0 {
			picked = i
		}
		place -= probability
		if place < 0 {
			break
		}
	}
	return picked
}
