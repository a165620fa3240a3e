package dataset

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Bounds are the least and the greatest value that can be believed. A value beyond them is wild, and is encoded as a blank.
type Bounds struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// excludes reports whether a value is wild. Without bounds, none is.
func (b *Bounds) excludes(value float64) bool {
	return b != nil && (value < b.Low || value > b.High)
}

// withoutWild returns the known values that can be believed, and the bounds if those left any out.
func (o Options) withoutWild(values []float64) ([]float64, *Bounds) {
	values = known(values)
	if o.Believable == nil {
		return values, nil
	}
	bounds := &Bounds{}
	bounds.Low, bounds.High = o.Believable(values)
	if !slices.ContainsFunc(values, bounds.excludes) {
		return values, nil
	}
	return slices.DeleteFunc(values, bounds.excludes), bounds
}

// setWildAside standardises again, without them, the columns that have wild cells.
func (s *Schema) setWildAside(t *Table, sources []int, o Options) error {
	const fewestPixels, mostColumns = 64, 1000
	couldBeImages := s.ImageHeight > 0 || t.names == nil && len(s.Columns) >= fewestPixels
	if o.Believable == nil || couldBeImages || len(s.Columns) > mostColumns {
		return nil
	}
	var suspects []*Column
	var places []int
	for k, c := range s.Columns {
		if c.mayHaveWildCells(t.rows) {
			suspects, places = append(suspects, &s.Columns[k]), append(places, sources[k])
		}
	}
	if len(suspects) == 0 {
		return nil
	}
	n, err := t.numbers(suspects, places, s.Dialect, Options{})
	if err != nil {
		return err
	}
	cells := make([]float64, len(suspects)*t.rows)
	err = n.eachRow(func(i int, values []float64) error {
		for k, v := range values {
			cells[k*t.rows+i] = v
		}
		return nil
	})
	if err != nil {
		return err
	}
	for k, c := range suspects {
		var values []float64
		values, c.Believed = o.withoutWild(cells[k*t.rows:][:t.rows])
		if c.Believed != nil {
			c.Low, c.High = slices.Min(values), slices.Max(values)
			c.Offset, c.Scale = stat.PopMeanStdDev(values, nil)
		}
	}
	return nil
}

// mayHaveWildCells spares most columns a sort. Wild cells are few, so they lie many deviations out, unless the rows are few too.
func (c Column) mayHaveWildCells(rows int) bool {
	const deviations, fewRows = 3, 100
	farthest := math.Max(c.High-c.Offset, c.Offset-c.Low)
	return c.Kind == Gaussian && (rows < fewRows || farthest > deviations*c.Scale)
}

// wildCells counts the cells that encoding has taken as blanks, and remembers the first.
type wildCells struct {
	count int
	place string
	value float64
}

func (w *wildCells) add(value float64, place func() string) {
	if w.count == 0 {
		w.place, w.value = place(), value
	}
	w.count++
}

func (w *wildCells) report(o Options) {
	if w.count > 0 {
		o.notice("%s: %.15g is too far outside the training range to be believed, so it is taken as unknown (such cells: %d)",
			w.place, w.value, w.count)
	}
}
