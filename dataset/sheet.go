package dataset

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/deepbelief/deepbelief/dataset/cell"
	"github.com/deepbelief/deepbelief/dataset/input"
	"github.com/deepbelief/deepbelief/dataset/records"
)

// sheet holds rows of cells so that each keeps its spelling, though a plain number is parsed only once. A cell is a
// value and a form. The form of a number is its count of decimals, or cell.ManyDecimals. Any other text is a word,
// and its value is its index among its column's words.
type sheet struct {
	records.Layout
	mark    byte // the decimal mark of the plain numbers
	rows    int
	columns []sheetColumn // an index included

	blocks []block
	shift  int   // a block has 2^shift rows
	open   block // the rows after the last of the blocks
	jumps  []jump

	typed          []string // each row as it was typed, if that was asked for
	short, skipped int      // rows that lacked their last cells, and empty ones that were left out
	endsInOneCell  bool     // the last row is a short one of a single cell
}

const (
	formEmpty = cell.ManyDecimals - 1
	formWord  = cell.ManyDecimals + 1
)

// block holds some rows, one after another.
type block struct {
	values []float64
	bytes  []byte  // in place of values, if all are whole numbers from 0 to 255
	forms  []uint8 // nil if all are 0
}

// jump marks a row that is not on the line after its predecessor's.
type jump struct{ row, line int }

type sheetColumn struct {
	// words are in order of first appearance, each with its count. Past mostIndexed, a word may be listed again.
	words  []string
	counts []int32
	index  map[string]int32

	empty          int
	fewestDecimals int // of a plain number
	marks          records.Marks
}

// mostIndexed spares the time and memory of indexing a column of identifiers.
const mostIndexed = 1 << 16

func newSheet(layout records.Layout, mark byte) *sheet {
	const blockCells = 1 << 16
	s := &sheet{Layout: layout, mark: mark, columns: make([]sheetColumn, layout.Width)}
	s.shift = max(0, bits.Len(uint(blockCells/layout.Width))-1)
	for j := range s.columns {
		s.columns[j].fewestDecimals = cell.ManyDecimals
	}
	return s
}

// add appends a row of the sheet's width.
func (s *sheet) add(r *records.Record) error {
	if err := input.CheckSize(s.rows+1, s.Width); err != nil {
		return err
	}
	if s.rows == 0 || s.line(s.rows) != r.Line {
		s.jumps = append(s.jumps, jump{s.rows, r.Line})
	}
	start := len(s.open.values)
	s.open.values = slices.Grow(s.open.values, s.Width)[:start+s.Width]
	s.open.forms = slices.Grow(s.open.forms, s.Width)[:start+s.Width]
	values, forms := s.open.values[start:], s.open.forms[start:]
	for j, text := range r.Cells {
		c := &s.columns[j]
		value, decimals, isPlain := cell.ParsePlain(text, s.mark)
		switch {
		case r.IsNumber(j):
			values[j], forms[j] = r.Numbers[j], 0
			c.marks.Whole++ // it says nothing of the decimal mark
			if values[j] != math.Trunc(values[j]) {
				forms[j] = cell.ManyDecimals
			}
		case isPlain:
			values[j], forms[j] = value, uint8(decimals)
			c.fewestDecimals = min(c.fewestDecimals, decimals)
			c.marks.SeePlain(value, decimals, s.mark)
		case text != "":
			values[j], forms[j] = float64(c.intern(text)), formWord
		default:
			values[j], forms[j] = 0, formEmpty
			c.empty++
		}
	}
	s.rows++
	if s.rows&(1<<s.shift-1) == 0 {
		s.closeBlock()
	}
	return nil
}

func (c *sheetColumn) intern(text string) int32 {
	k, found := c.index[text]
	if !found {
		k, text = int32(len(c.words)), strings.Clone(text)
		c.words, c.counts = append(c.words, text), append(c.counts, 0)
		if c.index == nil {
			c.index = map[string]int32{}
		}
		if k < mostIndexed {
			c.index[text] = k
		}
	}
	c.counts[k]++
	return k
}

// closeBlock stores the open rows as compactly as they allow.
func (s *sheet) closeBlock() {
	var closed block
	isWide := func(v float64) bool { return math.Float64bits(v) != math.Float64bits(float64(byte(v))) }
	if slices.ContainsFunc(s.open.values, isWide) {
		closed.values = slices.Clone(s.open.values)
	} else {
		closed.bytes = make([]byte, len(s.open.values))
		for k, v := range s.open.values {
			closed.bytes[k] = byte(v)
		}
	}
	if slices.ContainsFunc(s.open.forms, func(form uint8) bool { return form != 0 }) {
		closed.forms = slices.Clone(s.open.forms)
	}
	s.blocks = append(s.blocks, closed)
	s.open.values, s.open.forms = s.open.values[:0], s.open.forms[:0]
}

func (s *sheet) finish() {
	s.closeBlock()
	s.open = block{}
	for j := range s.columns {
		c := &s.columns[j]
		c.index = nil
		for k, word := range c.words {
			c.marks.See(word, int(c.counts[k]))
		}
	}
}

func (s *sheet) line(i int) int {
	last := s.jumps[len(s.jumps)-1]
	if i < last.row {
		after, _ := slices.BinarySearchFunc(s.jumps, i+1, func(j jump, row int) int { return j.row - row })
		last = s.jumps[after-1]
	}
	return last.line + i - last.row
}

func (s *sheet) locate(i int) (b *block, start int) {
	return &s.blocks[i>>s.shift], i & (1<<s.shift - 1) * s.Width
}

// row fills dst with the values of row i, and returns their forms, or nil if all are 0.
func (s *sheet) row(i int, dst []float64) (forms []uint8) {
	b, start := s.locate(i)
	if b.values != nil {
		copy(dst, b.values[start:][:s.Width])
	} else {
		for j, v := range b.bytes[start:][:s.Width] {
			dst[j] = float64(v)
		}
	}
	if b.forms == nil {
		return nil
	}
	return b.forms[start:][:s.Width]
}

func (s *sheet) at(i, j int) (value float64, form uint8) {
	b, start := s.locate(i)
	if b.forms != nil {
		form = b.forms[start+j]
	}
	if b.values != nil {
		return b.values[start+j], form
	}
	return float64(b.bytes[start+j]), form
}

// text spells a cell of column j as it was typed. A number of ManyDecimals has the fewest that give its value.
func (s *sheet) text(j int, value float64, form uint8) string {
	decimals := int(form)
	switch form {
	case formEmpty:
		return ""
	case formWord:
		return s.columns[j].words[int(value)]
	case cell.ManyDecimals:
		decimals = -1
	}
	return strings.Replace(strconv.FormatFloat(value, 'f', decimals, 64), ".", string(s.mark), 1)
}
