// Package tensorfile stores named float32 tensors and text fields in a safetensors
// file. Models and checkpoints are both such files.
package tensorfile

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"
	"github.com/pkg/errors"
	"golang.org/x/sys/cpu"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/safefile"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 1 << 32

// maxRank is the most axes that NumPy gives an array.
const maxRank = 64

const checksumField = "checksum"

// A field of more than longField bytes is stored as a tensor of bytes, under its name with a prefix,
// because Python's safetensors refuses a header of over 100 MB.
const longField, fieldPrefix = 1 << 20, "metadata."

// File is the contents of a safetensors file.
type File struct {
	Fields  map[string]string
	Tensors map[string]*tensor.Dense
}

// New returns an empty File.
func New() *File { return &File{Fields: map[string]string{}, Tensors: map[string]*tensor.Dense{}} }

// SetJSON stores v as JSON in a field.
func (f *File) SetJSON(field string, v any) error {
	text, err := json.Marshal(v)
	f.Fields[field] = string(text)
	return errors.Wrapf(err, "field %s", field)
}

// JSON reads a field into v.
func (f *File) JSON(field string, v any) error {
	text, ok := f.Fields[field]
	if !ok {
		return errors.Errorf("field %s is missing", field)
	}
	return errors.Wrapf(json.Unmarshal([]byte(text), v), "field %s", field)
}

// Save writes the file atomically.
func (f *File) Save(path string) error { return safefile.Write(path, f.Write) }

// SavePrivate is Save for a file that only its owner may read.
func (f *File) SavePrivate(path string) error { return safefile.WritePrivate(path, f.Write) }

// Write writes the file, with a checksum. Equal contents give equal bytes.
func (f *File) Write(w io.Writer) error {
	views := map[string]safetensors.TensorView{}
	for name, t := range f.Tensors {
		var shape []uint64
		for _, size := range StoredShape(t) {
			shape = append(shape, uint64(size))
		}
		var err error
		if views[name], err = safetensors.NewTensorView(safetensors.F32, shape, littleEndian(t)); err != nil {
			return errors.Wrapf(err, "tensor %s", name)
		}
	}
	fields := map[string]string{}
	for name, text := range f.Fields {
		if len(text) <= longField {
			fields[name] = text
			continue
		}
		view, err := safetensors.NewTensorView(safetensors.U8, []uint64{uint64(len(text))}, []byte(text))
		if err != nil {
			return errors.Wrapf(err, "field %s", name)
		}
		views[fieldPrefix+name] = view
	}
	fields[checksumField] = f.Checksum()
	return errors.WithStack(safetensors.SerializeToWriter(views, fields, w))
}

// StoredShape is the shape that a tensor has in a file. The safetensors package cannot write a scalar, so
// that becomes a vector of one element.
func StoredShape(t *tensor.Dense) tensor.Shape {
	if t.Dims() == 0 {
		return tensor.Shape{1}
	}
	return t.Shape()
}

// littleEndian spares a copy where it can, because a checkpoint is written when memory is fullest.
func littleEndian(t *tensor.Dense) []byte {
	if !cpu.IsBigEndian {
		return t.Raw[:4*len(dense.View(t).Data)]
	}
	data, _ := binary.Append(nil, binary.LittleEndian, dense.View(t).Data) // numbers always encode
	return data
}

// Checksum is the CRC-32 of the fields and tensors, as Write stores it.
func (f *File) Checksum() string {
	h := crc32.NewIEEE()
	for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
		if name != checksumField {
			fmt.Fprintf(h, "%s\x00%s\x00", name, f.Fields[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Tensors)) {
		fmt.Fprintf(h, "%s\x00", name)
		h.Write(littleEndian(f.Tensors[name]))
	}
	return fmt.Sprintf("%08x", h.Sum32())
}

// Open reads a file. Errors do not name it.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
		return nil, errors.Errorf("the file has %d bytes; the limit is %d", info.Size(), int64(MaxBytes))
	}
	return Read(file)
}

// Declares reports whether the header of a file, which may be damaged, gives a field that value.
func Declares(path, field, value string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var length uint64
	if binary.Read(file, binary.LittleEndian, &length) != nil || length > math.MaxUint32 {
		return false
	}
	header := bufio.NewReader(io.LimitReader(file, int64(length)))
	pattern := regexp.MustCompile(`^\{(?s:.*?)"` + regexp.QuoteMeta(field) + `": ?"` + regexp.QuoteMeta(value) + `"`)
	return pattern.MatchReader(header)
}

func withoutPath(err error) error {
	if pathErr := (*os.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return errors.WithStack(err)
}

// Read parses a file. It allocates only for bytes that are really there, whatever the header claims.
func Read(r io.Reader) (*File, error) {
	start := make([]byte, 9)
	n, err := io.ReadFull(r, start)
	switch {
	case n == 0 && errors.Is(err, io.EOF):
		return nil, errors.New("the file is empty")
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return nil, withoutPath(err)
	case start[8] != '{':
		return nil, errors.New("this is not a safetensors file")
	}
	rest, err := io.ReadAll(io.LimitReader(r, MaxBytes))
	if err != nil {
		return nil, withoutPath(err)
	}
	f, err := parse(append(start, rest...))
	return f, errors.Wrap(err, "the file is cut short or damaged")
}

// entry is a tensor's record in the header.
type entry struct {
	DType   string    `json:"dtype"`
	Shape   []int     `json:"shape"`
	Offsets [2]uint64 `json:"data_offsets"`
}

// parse checks each claim of the header against the bytes present, and names the one that fails.
func parse(content []byte) (*File, error) {
	length, body := binary.LittleEndian.Uint64(content), content[8:]
	if length > uint64(len(body)) {
		return nil, errors.Errorf("its header claims %d bytes, and %d follow", length, len(body))
	}
	var header map[string]json.RawMessage
	if err := json.Unmarshal(body[:length], &header); err != nil {
		return nil, errors.Wrap(err, "header")
	}
	f, data := New(), body[length:]
	if fields, ok := header["__metadata__"]; ok {
		if err := json.Unmarshal(fields, &f.Fields); err != nil {
			return nil, errors.Wrap(err, "header")
		}
		if f.Fields == nil { // it was null
			f.Fields = map[string]string{}
		}
		delete(header, "__metadata__")
	}
	views, unclaimed := map[string]safetensors.TensorView{}, uint64(len(data))
	for _, name := range slices.Sorted(maps.Keys(header)) {
		view, err := locate(header[name], data, unclaimed)
		if err != nil {
			return nil, errors.Wrapf(err, "tensor %q", name)
		}
		views[name] = view
		unclaimed -= view.DataLen()
	}
	if unclaimed != 0 {
		return nil, errors.Errorf("%d bytes belong to no tensor", unclaimed)
	}
	for name, view := range views {
		field, isField := strings.CutPrefix(name, fieldPrefix)
		switch {
		case view.DType() == safetensors.F32:
			f.Tensors[name] = decode(view)
		case isField:
			f.Fields[field] = string(view.Data())
		default:
			return nil, errors.Errorf("tensor %q is U8; it must be F32", name)
		}
	}
	if sum, ok := f.Fields[checksumField]; ok && sum != f.Checksum() {
		return nil, errors.Errorf("its checksum does not match (if you edited it on purpose, remove the %q field)", checksumField)
	}
	return f, nil
}

func locate(record json.RawMessage, data []byte, unclaimed uint64) (view safetensors.TensorView, err error) {
	var e entry
	if err := json.Unmarshal(record, &e); err != nil {
		return view, errors.WithStack(err)
	}
	dtype, bytes := safetensors.F32, 4.0
	if e.DType == "U8" {
		dtype, bytes = safetensors.U8, 1
	}
	if e.DType != dtype.String() || len(e.Shape) < 1 || len(e.Shape) > maxRank {
		return view, errors.Errorf("it is %q with %d axes; it must be F32, with 1 to %d", e.DType, len(e.Shape), maxRank)
	}
	from, to := e.Offsets[0], e.Offsets[1]
	if from > to || to > uint64(len(data)) || to-from > unclaimed {
		return view, errors.Errorf("it claims bytes %d to %d, and the file holds %d", from, to, len(data))
	}
	shape := make([]uint64, len(e.Shape))
	for i, size := range e.Shape {
		shape[i], bytes = uint64(size), bytes*float64(max(size, 0))
	}
	if bytes == 0 || bytes != float64(to-from) {
		return view, errors.Errorf("its shape %v does not fit its %d bytes", e.Shape, to-from)
	}
	view, err = safetensors.NewTensorView(dtype, shape, data[from:to])
	return view, errors.WithStack(err)
}

func decode(view safetensors.TensorView) *tensor.Dense {
	shape := make([]int, len(view.Shape()))
	for i, size := range view.Shape() {
		shape[i] = int(size)
	}
	t := dense.New(shape...)
	values, data := t.Float32s(), view.Data()
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return t
}
