package dataset

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"gorgonia.org/tensor"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func table(content string) *Table { return must(ReadFrom(strings.NewReader(content), "f")) }

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got error %v, want one line with %q", err, want)
	}
}

// cells returns a table's numbers, row by row.
func cells(t *Table) (all []float64) {
	n := must(t.numbers(slices.Repeat([]*Column{{}}, t.columns), t.columnsExcept(-1), t.dialect(nil), Options{}))
	must(0, n.eachRow(func(_ int, values []float64) error {
		all = append(all, values...)
		return nil
	}))
	return all
}

func asTyped(content string) *Table {
	return must(Reading{AsTyped: true}.ReadStream(strings.NewReader(content), "f"))
}

func gzipped(content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(w.Write([]byte(content)))
	must(0, w.Close())
	return b.String()
}

func npy(dtype, fortran, shape string, data any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", dtype, fortran, shape)
	var order binary.ByteOrder = binary.LittleEndian
	if dtype[0] == '>' {
		order = binary.BigEndian
	}
	return "\x93NUMPY" + string([]byte{1, 0, byte(len(header)), 0}) + header + string(must(binary.Append(nil, order, data)))
}

func idx(data []byte, shape ...uint32) string {
	return string(must(binary.Append([]byte{0, 0, 8, byte(len(shape))}, binary.BigEndian, shape))) + string(data)
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const clean = "a,b,c\n1.5,2,-3\n4,300,6.25\n"
	for _, content := range []string{
		clean, gzipped(clean), "\uFEFF" + clean, "My data\n\n" + clean, "My data,,\n,,\n" + clean, "Report, 2024\nby me\n" + clean,
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, "\n", ",\n"),
		strings.ReplaceAll(clean, ",", "\t"), strings.ReplaceAll(clean, ",", "  "), strings.ReplaceAll(clean, ",", ", "),
		"a;b;c\n1,5;2;-3\n4;300;6,25", "a b c\n1,5 2 -3\n4 300 6,25", "# " + clean,
		"\"a\",\"b\",c\n\"1,5\",2,-3\n4,\"300\",\"6,25\"\n",
		",a,b,c\n0,1.5,2,-3\n1,4,3e2,6.25\n",
	} {
		got := table(content)
		equal(t, content, got.Names(), []string{"a", "b", "c"})
		equal(t, content, cells(got), []float64{1.5, 2, -3, 4, 300, 6.25})
	}
	equal(t, "no header", table("1,2,cat\n3,4,dog\n").Rows(), 2)
	equal(t, "no header or number", table("cat,true\ndog,false\n").Rows(), 2)
	equal(t, "default pandas header", cells(table(",0,1\n0,7,8\n1,9,5\n")), []float64{7, 8, 9, 5})
	equal(t, "quoted names", table("\"x\ny\",\"a \"\"b\"\", c\"\n1,2\n").Names(), []string{"x\ny", `a "b", c`})
}

func TestArrays(t *testing.T) {
	for _, c := range []struct {
		content string
		want    []float64
	}{
		{npy("|b1", "False", "2,", []byte{1, 0}), []float64{1, 0}},
		{npy("|i1", "False", "2,", []int8{-1, 5}), []float64{-1, 5}},
		{npy(">i2", "False", "2,", []int16{-300, 5}), []float64{-300, 5}},
		{npy("<u4", "False", "1,", []uint32{1 << 31}), []float64{1 << 31}},
		{npy(">i8", "False", "1,", []int64{-7}), []float64{-7}},
		{npy("<f2", "False", "3,", []uint16{0x3e00, 0xc000, 1}), []float64{1.5, -2, 1.0 / (1 << 24)}},
		{gzipped(npy(">f8", "False", "1, 2", []float64{0.1, 2})), []float64{0.1, 2}},
		{npy("<f4", "True", "2, 2, 2", []float32{0, 4, 2, 6, 1, 5, 3, 7}), []float64{0, 1, 2, 3, 4, 5, 6, 7}},
		{gzipped(idx([]byte{1, 2, 3, 255}, 1, 2, 2)), []float64{1, 2, 3, 255}},
	} {
		equal(t, fmt.Sprintf("%q", c.content), cells(table(c.content)), c.want)
	}
}

func TestBadFiles(t *testing.T) {
	long := gzipped(strings.Repeat("1,2,3\n", 1000))
	for content, want := range map[string]string{
		"":                                       "f: is empty",
		"a,b\n":                                  "no data rows",
		"a,b\n1,2\n\n3,4,5\n4,5\n":               "line 4 has 3 cells, want 2",
		"a,b\n1,inf\n2,3\n":                      `line 2, column 2 ("b"): "inf" is not a finite`,
		"a,b\n1,2\n2,3\n3,4kg\n":                 `line 4, column 2 ("b"): "4kg" is not a plain number`,
		"a,b\n1,$2\n2,€3\n":                      `"€3" is not in the column's units`,
		"1,x,3\n4,5,6\n":                         "--header",
		"a;b\n1,234;2\n":                         "ambiguous",
		"a;b\n1.25;2,5\n":                        "one decimal mark",
		"x\n1,5\n2,5\n":                          "ambiguous",
		"0,1,2\n0.5,0.1,0.2\n":                   "ambiguous",
		"a,b\nx,1\ny,2\n(2 rows)\n":              "a note below the table",
		"a,b\nx,1\ny,2\n,\nBy me,\n":             "a note below the table",
		"a,b\n1,\"2\n":                           "never closed",
		"1e300\n":                                "not a finite float32",
		long[:len(long)-6]:                       "truncated",
		idx([]byte{1}, 2, 2):                     "truncated",
		idx([]byte{1, 2}, 1):                     "more data",
		idx(nil, 0, 4):                           "is empty",
		idx(nil, 1<<30, 1<<30, 1<<30):            "limit",
		npy("<U3", "False", "1,", []byte{}):      "dtype",
		npy("<f2", "False", "1,", uint16(32256)): "row 1, column 1: NaN",
		"PK\x03\x04cut":                          "not a complete .npz",
	} {
		got, err := ReadFrom(strings.NewReader(content), "f")
		if err == nil {
			_, err = Infer(got, Options{})
		}
		fails(t, err, want)
	}
	_, err := ReadFrom(strings.NewReader(strings.Repeat("1", MaxLineBytes+1)), "f")
	fails(t, err, "line 1 is past the limit")
}

func TestLyingHeaderAllocatesLittle(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := ReadFrom(strings.NewReader(idx([]byte{1}, 600000, 28, 28)), "f")
	runtime.ReadMemStats(&after)
	fails(t, err, "truncated")
	if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestNPZ(t *testing.T) {
	transposed := tensor.New(tensor.WithShape(2, 3), tensor.WithBacking([]float64{1, 2, 3, 4, 5, 6}))
	must(0, transposed.T())
	matrix := tensor.New(tensor.WithShape(2, 2), tensor.WithBacking([]float32{1, 2, 3, 4}))
	var b bytes.Buffer
	must(0, WriteNPZ(&b, map[string]*tensor.Dense{
		"w": transposed, "column": must(matrix.Slice(nil, tensor.S(1))).(*tensor.Dense),
		"y": tensor.New(tensor.WithShape(1), tensor.WithBacking([]int{-4})),
	}))
	path := filepath.Join(t.TempDir(), "a.npz")
	for _, content := range []string{b.String(), gzipped(b.String())} {
		must(0, os.WriteFile(path, []byte(content), 0o600))
		arrays := must(ReadArrays(path))
		equal(t, "shape", arrays["w"].Shape(), tensor.Shape{3, 2})
		equal(t, "transpose", arrays["w"].Float32s(), []float32{1, 4, 2, 5, 3, 6})
		equal(t, "view", arrays["column"].Float32s(), []float32{2, 4})
		equal(t, "member", cells(must(Read(path+":y"))), []float64{-4})
		_, err := Read(path)
		fails(t, err, `"column", "w", "y"`)
	}
}

func TestCSVWriterKeepsTextAsText(t *testing.T) {
	var b strings.Builder
	w := NewCSVWriter(&b, []string{"=cmd", "a,b"})
	w.Text("-1")
	w.Text("-1+2")
	w.Text(" @x")
	w.Float32s(-0.1)
	w.Float(0.25)
	w.Int(-3)
	must(0, w.Flush())
	equal(t, "output", b.String(), "'=cmd,\"a,b\"\n-1,'-1+2,' @x,-0.1,0.25,-3\n")
}

// FuzzRead checks that whatever is accepted gives a valid schema and units that are finite or blank.
func FuzzRead(f *testing.F) {
	var archive bytes.Buffer
	must(0, WriteNPZ(&archive, map[string]*tensor.Dense{"x": tensor.Ones(tensor.Float32, 2, 2)}))
	for _, seed := range []string{
		"t\n,a;b\n\"1,5\";x\n", ",a,b\n0,1,2.5\n1,0,3\n", gzipped("1 2\n3 4\n"), archive.String(),
		sparseFile("coo", 3, 2, map[string][]int32{"row": {0, 2, 2}, "col": {0, 0, 1}}),
		idx([]byte{1, 2, 3, 200}, 1, 2, 2), npy("<f4", "True", "2, 1", []float32{1, 2}),
	} {
		f.Add([]byte(seed), "")
		f.Add([]byte(seed), "2")
	}
	f.Fuzz(func(t *testing.T, content []byte, label string) {
		data, err := ReadFrom(bytes.NewReader(content), "f")
		if err != nil {
			return
		}
		o := Options{LabelColumn: label}
		s, err := Infer(data, o)
		if err != nil {
			return
		}
		must(s.EncodeLabels(data, o))
		for _, v := range must(s.Encode(data, o)).Float32s() {
			if math.IsInf(float64(v), 0) {
				t.Fatalf("encoded %v", v)
			}
		}
	})
}
