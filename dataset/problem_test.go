package dataset_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/dataset/problems"
	"github.com/deepbelief/deepbelief/internal/oracle"
)

func TestProblemFromAnArray(t *testing.T) {
	read := func(rows ...[]float32) (*dataset.Problem, error) {
		var content bytes.Buffer
		oracle.OK(t, dataset.WriteNPY(&content, oracle.Matrix(rows...)))
		path := filepath.Join(t.TempDir(), "q.npy")
		oracle.OK(t, os.WriteFile(path, content.Bytes(), 0o600))
		return dataset.ReadProblem(path, problems.Matrix)
	}
	p := oracle.Must(read([]float32{2, 1}, []float32{4, -1.5}))
	oracle.Close(t, "the energy of 1 1", p.Energy([]float32{1, 1}), 5.5, 0)
	oracle.Close(t, "the energy of 0 1", p.Energy([]float32{0, 1}), -1.5, 0)
	_, err := read([]float32{1, 2, 3})
	oracle.Fails(t, err, "square")
}
