package main

import (
	"math"

	"github.com/deepbelief/deepbelief/internal/kernel/spec"
)

// These routines work on a panel, which has a row for each state and a column for each group,
// so that every lane has a group to itself.

// eachVectorOfGroups runs body with g at the first group of each vector. The last one may overshoot.
func eachVectorOfGroups(w *writer, count string, body func(g reg)) {
	g, n := w.reg(), w.arg(count)
	w.set(g, imm(0))
	w.whileAbove(n, g, func() {
		body(g)
		w.increase(g, imm(w.lanes()))
	})
}

// inRow returns the place of state k of group g+lane in a row. It overwrites p.
func inRow(w *writer, p, row, starts, g, k reg, lane int) mem {
	w.loadUint32(p, element(starts, g).plus(lane*word))
	w.increase(p, k)
	return element(row, p)
}

// inPanel returns the place of state k of group g in a panel. It overwrites p.
func inPanel(w *writer, p, panel, g, k reg) mem {
	w.times(p, k, blockRow)
	w.increase(p, panel)
	w.pointTo(p, element(p, g))
	return at(p, 0)
}

func toPanel(w *writer) {
	panel, row, starts, states := w.arg("panel_base"), w.arg("row_base"), w.arg("starts_base"), w.arg("states")
	k, p := w.reg(), w.reg()
	eachVectorOfGroups(w, "starts_len", func(g reg) {
		w.set(k, imm(0))
		w.whileAbove(states, k, func() {
			for lane := range w.lanes() {
				w.load(vec(lane), inRow(w, p, row, starts, g, k, lane))
			}
			square := w.transposeSquare()
			corner := inPanel(w, p, panel, g, k)
			for state, v := range square {
				w.store(corner.plus(state*blockRow), v)
			}
			w.increase(k, imm(w.lanes()))
		})
	})
}

// fromPanel stores whole vectors, which spill over the groups that follow. Going from the last
// states to the first, and from left to right, it writes the true values after the spilt ones.
func fromPanel(w *writer) {
	row, panel, starts, states := w.arg("row_base"), w.arg("panel_base"), w.arg("starts_base"), w.arg("states")
	k, p := w.reg(), w.reg()
	eachVectorOfGroups(w, "starts_len", func(g reg) {
		w.set(k, imm(0))
		w.whileAbove(states, k, func() { w.increase(k, imm(w.lanes())) })
		w.whileAbove(k, imm(0), func() {
			w.increase(k, imm(-w.lanes()))
			corner := inPanel(w, p, panel, g, k)
			for state := range w.lanes() {
				w.load(vec(state), corner.plus(state*blockRow))
			}
			for lane, v := range w.transposeSquare() {
				w.store(inRow(w, p, row, starts, g, k, lane), v)
			}
		})
	})
}

// columns walks down the columns of a panel.
type columns struct {
	*writer
	panel, cell, left reg
	state             vec
}

func newColumns(w *writer) columns {
	return columns{writer: w, panel: w.arg("panel_base"), cell: w.reg(), left: w.reg(), state: w.vec()}
}

// eachState runs body on the cell of each state of the groups from g on.
func (c columns) eachState(g reg, body func(cell mem)) {
	c.pointTo(c.cell, element(c.panel, g))
	c.argument(c.left, "states")
	c.repeat(c.left, func() {
		body(at(c.cell, 0))
		c.increase(c.cell, imm(blockRow))
	})
}

// eachStateFilled is eachState with the cell in x, after it has put filler in the cells past each group's width.
func (c columns) eachStateFilled(g reg, width vec, filler bits, body func()) {
	c.move(c.state, bits(0))
	c.eachState(g, func(cell mem) {
		c.load(y, cell)
		c.move(x, filler)
		c.replaceIfLess(x, y, c.state, width)
		c.store(cell, x)
		c.op(add, c.state, c.state, float(1))
		body()
	})
}

func softmaxPanel(w *writer) {
	w.vecs = int(firstFree)
	c := newColumns(w)
	widths, largests, totals := w.arg("widths_base"), w.arg("largest_base"), w.arg("total_base")
	width, largest, total := w.vec(), w.vec(), w.vec()
	impossible := float(float32(math.Inf(-1)))
	eachVectorOfGroups(w, "widths_len", func(g reg) {
		w.load(width, element(widths, g))
		w.move(largest, impossible)
		c.eachStateFilled(g, width, impossible, func() { w.greater(largest, largest, x) })
		w.store(element(largests, g), largest)
	})
	eachVectorOfGroups(w, "widths_len", func(g reg) {
		w.load(largest, element(largests, g))
		w.move(total, bits(0))
		c.eachState(g, func(cell mem) {
			w.load(x, cell)
			w.op(sub, x, x, largest)
			w.atLeast(t0, x, float(spec.ExpFloor))
			expInRange(w)
			w.zeroIfLess(y, x, float(spec.ExpFloor))
			w.store(cell, y)
			w.op(add, total, total, y)
		})
		w.store(element(totals, g), total)
	})
	eachVectorOfGroups(w, "widths_len", func(g reg) {
		w.load(total, element(totals, g))
		reciprocal(w, total, total)
		c.eachState(g, func(cell mem) {
			w.op(mul, x, total, cell)
			w.store(cell, x)
		})
	})
}

// choose counts the states whose running sum does not pass a uniform share of the whole.
func choose(w *writer) {
	w.vecs = int(firstFree)
	c := newColumns(w)
	chosen, widths, starts := w.arg("chosen_base"), w.arg("widths_base"), w.arg("starts_base")
	first, key1 := firstCounter(w), w.vecArg("key1")
	width, sum, target, count := w.vec(), w.vec(), w.vec(), w.vec()
	eachVectorOfGroups(w, "widths_len", func(g reg) {
		w.op(addInt, t0, first, element(starts, g))
		hashToUniform(w, target, t0, key1, t1)
		w.load(width, element(widths, g))
		w.move(sum, bits(0))
		c.eachStateFilled(g, width, bits(0), func() { w.op(add, sum, sum, x) })
		w.op(mul, target, target, sum)
		w.move(sum, bits(0))
		w.move(count, bits(0))
		c.eachState(g, func(cell mem) {
			w.op(add, sum, sum, cell)
			w.move(x, float(1))
			w.zeroIfLess(x, target, sum)
			w.op(add, count, count, x)
		})
		w.store(element(chosen, g), count)
	})
}
