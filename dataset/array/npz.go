package array

import (
	"archive/zip"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset/input"
)

// members are an archive's arrays, by name.
type members map[string]*zip.File

func membersOf(f *input.File) (members, error) {
	archive, err := f.Zip()
	if err != nil {
		return nil, err
	}
	m := members{}
	for _, entry := range archive.File {
		name, isArray := strings.CutSuffix(entry.Name, ".npy")
		if !isArray {
			continue
		}
		if m[name] != nil {
			return nil, errors.Errorf("holds two arrays named %q", name)
		}
		m[name] = entry
	}
	if len(m) == 0 {
		return nil, errors.New("is a zip archive without .npy arrays")
	}
	return m, nil
}

func (m members) names() []string { return slices.Sorted(maps.Keys(m)) }

func openArchive(f *input.File) (*Reader, error) {
	m, err := membersOf(f)
	switch {
	case err != nil:
		return nil, err
	case f.Part != "":
		return m.open(f.Part)
	case m.isSparse():
		return m.openSparse()
	case len(m) > 1:
		return nil, errors.Errorf("holds the arrays %s; choose one by adding :NAME to the file's name",
			input.ShortList(m.names()))
	}
	return m.open(m.names()[0])
}

func (m members) open(name string) (*Reader, error) {
	if m[name] == nil {
		return nil, errors.Errorf("has no array %q, want one of %s", name, input.ShortList(m.names()))
	}
	entry, err := m[name].Open() // holds nothing that needs closing
	if err != nil {
		return nil, errors.Wrapf(err, "entry %q", name)
	}
	r, err := openNPY(entry)
	return r, errors.Wrapf(err, "entry %q", name)
}

// ReadAll reads every array of an .npz file as row-major float32. Shapes are kept, except that a
// scalar has shape (1). The limits apply to all the arrays together.
func ReadAll(f *input.File) (map[string]*tensor.Dense, error) {
	m, err := membersOf(f)
	if err != nil {
		return nil, err
	}
	left := uint64(input.MaxBytes)
	for _, entry := range m {
		if entry.UncompressedSize64 > left {
			return nil, input.ErrTooLarge
		}
		left -= entry.UncompressedSize64
	}
	arrays, cells := map[string]*tensor.Dense{}, 0
	for _, name := range m.names() {
		r, err := m.open(name)
		if err != nil {
			return nil, err
		}
		a, err := r.Next(r.Shape[0])
		if err != nil {
			return nil, errors.Wrapf(err, "entry %q", name)
		}
		cells += a.Shape[0] * a.Width
		if cells > input.MaxCells {
			return nil, errors.Errorf("is past the limit of %d cells", input.MaxCells)
		}
		arrays[name] = a.float32s()
	}
	return arrays, nil
}

func (a *Array) float32s() *tensor.Dense {
	data, row := make([]float32, 0, a.Shape[0]*a.Width), make([]float64, a.Width)
	for i := range a.Shape[0] {
		a.Row(i, row)
		for _, v := range row {
			data = append(data, float32(v))
		}
	}
	return tensor.New(tensor.WithShape(a.Shape...), tensor.WithBacking(data))
}

// WriteNPZ writes arrays as numpy.savez does. The same arrays always give the same bytes.
func WriteNPZ(w io.Writer, arrays map[string]*tensor.Dense) error {
	archive := zip.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
		if err == nil {
			err = WriteNPY(entry, arrays[name])
		}
		if err != nil {
			return errors.Wrapf(err, "array %q", name)
		}
	}
	return errors.Wrap(archive.Close(), "writing .npz")
}
