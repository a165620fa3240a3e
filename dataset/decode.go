package dataset

import (
	"slices"

	"github.com/pkg/errors"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset/array"
)

// Value is what a column's units stand for, in the training file's own terms. For a categorical
// column it is the index of the likeliest category.
func (c Column) Value(units []float32) float64 {
	if c.Kind == Categorical {
		return float64(slices.Index(units, slices.Max(units)))
	}
	v := float64(float64(units[0])*c.scale()) + c.Offset
	if c.Low < c.High {
		v = min(max(v, c.Low), c.High)
	}
	if c.Step > 0 {
		return c.Round(v)
	}
	return v
}

// Decode returns the Value of each column, as float64, for unit values of shape (rows, Width).
func (s *Schema) Decode(rows *tensor.Dense) (*tensor.Dense, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if rows == nil || rows.Dtype() != tensor.Float32 || rows.Dims() != 2 || rows.Shape()[1] != s.Width() {
		return nil, errors.Errorf("rows to decode must be a float32 matrix of %d columns", s.Width())
	}
	values := make([]float64, 0, rows.Shape()[0]*len(s.Columns))
	for row := range slices.Chunk(array.RowMajor(rows, rows.Float32s()), s.Width()) {
		for _, c := range s.Columns {
			values, row = append(values, c.Value(row[:c.Width()])), row[c.Width():]
		}
	}
	return tensor.New(tensor.WithShape(rows.Shape()[0], len(s.Columns)), tensor.WithBacking(values)), nil
}
