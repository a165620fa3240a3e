package workflow

import (
	"io"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/internal/safefile"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/models/onnx"
)

// Import makes a binary RBM from an .npz file with the arrays weights (visible × hidden), visible_bias and hidden_bias.
func Import(path string) (*Model, error) {
	arrays, err := dataset.ReadArrays(path)
	if err != nil {
		return nil, err
	}
	rbm, err := models.RBMFromArrays(arrays)
	if err != nil {
		return nil, errors.Wrap(err, path)
	}
	return Wrap(rbm), nil
}

// Export writes the model for other tools: its parameters to an .npz file, or its graph to an .onnx file.
func (m *Model) Export(path string) error {
	if err := CheckOutput(path, []string{".npz", ".onnx"}, m.path); err != nil {
		return err
	}
	return safefile.Write(path, func(w io.Writer) error {
		if extension(path) == ".onnx" {
			return onnx.Write(w, m.Core)
		}
		return dataset.WriteNPZ(w, models.Arrays(m.Core))
	})
}

// SaveGraph writes the model's expression graph in Graphviz's DOT language.
func (m *Model) SaveGraph(path string) error {
	dot, err := models.Draw(m.Core)
	if err != nil {
		return err
	}
	return safefile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, dot)
		return err
	})
}
