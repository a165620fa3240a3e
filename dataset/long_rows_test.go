package dataset

import (
	"bytes"
	"testing"

	"gorgonia.org/tensor"
)

// An array is held in chunks of a megabyte, and written in blocks. These rows lie across both.
func TestArraysSurviveTheSeamsOfTheirChunks(t *testing.T) {
	const rows, width = 300, 1001
	narrow, wide, whole := make([]float32, rows*width), make([]float64, rows*width), make([]int, rows*width)
	for i := range whole {
		narrow[i], wide[i], whole[i] = float32(i), float64(i), i
	}
	for _, backing := range []any{narrow, wide, whole} {
		var file bytes.Buffer
		if err := WriteNPY(&file, tensor.New(tensor.WithShape(rows, width), tensor.WithBacking(backing))); err != nil {
			t.Fatal(err)
		}
		read, row := must(ReadFrom(&file, "f")), make([]float64, width)
		for r := range rows {
			read.array.Row(r, row)
			for c, got := range row {
				if got != wide[r*width+c] {
					t.Fatalf("%T: row %d, column %d is %g", backing, r, c, got)
				}
			}
		}
	}
}
