package dataset

import (
	"math"
	"slices"

	"github.com/deepbelief/deepbelief/dataset/cell"
)

// Unseen is the value of a category that the schema lacks.
const Unseen = -1

// Values returns the cells of each of the schema's columns in the file's own units: a number as it was typed, a date
// as days since 1970, or a category's index, which may be Unseen. A blank is NaN, and so is an asked column.
func (s *Schema) Values(t *Table, o Options) ([][]float64, error) {
	sources, err := s.sources(t, o)
	if err != nil {
		return nil, err
	}
	values := make([][]float64, len(sources))
	for k, c := range s.Columns {
		values[k] = slices.Repeat([]float64{math.NaN()}, t.rows)
		switch {
		case slices.Contains(o.Asked, k):
		case c.Kind == Categorical:
			var texts []string
			texts, err = t.texts(sources[k])
			for i, text := range texts {
				if text != "" {
					values[k][i] = float64(slices.IndexFunc(c.Categories, func(c string) bool { return categoryKey(c) == categoryKey(text) }))
				}
			}
		default:
			err = t.eachRow(sources[k:k+1], true, func(i int, row []float64) error {
				values[k][i] = row[0]
				return nil
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// IsDate reports whether the column's numbers are days since 1970.
func (c Column) IsDate() bool { return c.Spelling.Date != "" }

// Format spells one of the column's values as its training file did, with a decimal point.
func (c Column) Format(value float64) string {
	if words := c.Words(); words != nil {
		return words[int(math.Round(value))]
	}
	if c.Step > 0 {
		value = math.Round(value*math.Round(1/c.Step)) / math.Round(1/c.Step)
	}
	return cell.Spelling.Format(c.Spelling, value, '.')
}
