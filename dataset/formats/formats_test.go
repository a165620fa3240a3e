package formats

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/internal/oracle"
)

type sale struct {
	Kind   string    `parquet:"kind,dict"`
	Zip    string    `parquet:"zip"`
	Weight *float64  `parquet:"weight,optional"`
	Price  float32   `parquet:"price"`
	Count  int64     `parquet:"count"`
	Paid   bool      `parquet:"paid"`
	Day    time.Time `parquet:"day,timestamp(millisecond)"`
}

var saleNames = []any{"kind", "zip", "weight", "price", "count", "paid", "day"}

func sales() (all []sale) {
	for i := range 40 {
		s := sale{
			Kind: []string{"tea", "jam, plum"}[i%2], Zip: []string{"02134", "10001", "00501"}[i%3], Price: float32(i%7) / 10,
			Count: int64(i * i), Paid: i%5 == 0, Day: time.Date(2024, 1, 1+3*i, 0, 0, 0, 0, time.UTC),
		}
		if i%6 != 1 {
			s.Weight = new(float64(i) / 7)
		}
		all = append(all, s)
	}
	return all
}

func (s sale) cells() []any {
	var weight any
	if s.Weight != nil {
		weight = *s.Weight
	}
	return []any{s.Kind, s.Zip, weight, s.Price, s.Count, s.Paid, s.Day}
}

func asCSV() []byte {
	text := []byte("kind,zip,weight,price,count,paid,day\n")
	for _, s := range sales() {
		weight := ""
		if s.Weight != nil {
			weight = fmt.Sprint(*s.Weight)
		}
		text = fmt.Appendf(text, "%q,%s,%s,%v,%d,%v,%s\n", s.Kind, s.Zip, weight, s.Price, s.Count, s.Paid, s.Day.Format(time.DateOnly))
	}
	return text
}

func asParquet[T any](tb testing.TB, rows []T) []byte {
	var b bytes.Buffer
	oracle.OK(tb, parquet.Write(&b, rows, parquet.MaxRowsPerRowGroup(16), parquet.PageBufferSize(64)))
	return b.Bytes()
}

func workbook(tb testing.TB, top int, rows ...[]any) *excelize.File {
	book := excelize.NewFile()
	for i, row := range rows {
		oracle.OK(tb, book.SetSheetRow("Sheet1", fmt.Sprint("A", top+i), &row))
	}
	return book
}

func saved(book *excelize.File) []byte { return oracle.Must(book.WriteToBuffer()).Bytes() }

func asWorkbook(tb testing.TB) []byte {
	rows := [][]any{{"Sales this year"}, {}, saleNames}
	for _, s := range sales() {
		rows = append(rows, s.cells())
	}
	return saved(workbook(tb, 2, rows...))
}

func read(content []byte) (*dataset.Table, error) {
	return dataset.ReadFrom(bytes.NewReader(content), "f")
}

// Equal rows give equal weights, since training sees nothing else of a file.
func TestEveryFormatGivesTheSameRows(t *testing.T) {
	encoded := func(content []byte) string {
		table, o := oracle.Must(read(content)), dataset.Options{Dates: true}
		schema := oracle.Must(dataset.Infer(table, o))
		return fmt.Sprint(schema.Summary(), oracle.Must(schema.Encode(table, o)).Float32s())
	}
	want := encoded(asCSV())
	for name, content := range map[string][]byte{"Parquet": asParquet(t, sales()), "a workbook": asWorkbook(t)} {
		if got := encoded(content); got != want {
			t.Errorf("%s gives %.600s, want %.600s", name, got, want)
		}
	}
}

func column(table *dataset.Table, name string) string {
	_, cells, err := table.Cells(name)
	return fmt.Sprint(cells, err)
}

func TestCellsMeanWhatTheirStylesSay(t *testing.T) {
	book := workbook(t, 1, []any{"rate", "cost", "code", "day"}, []any{0.125, 1234.567, 42, 45356}, nil, []any{0.07, 2, 7, 45356.5})
	for letter, format := range map[string]string{"A": "0%", "B": `#,##0 "days"`, "C": "00000", "D": "[$-409]mmm-yy"} {
		style := oracle.Must(book.NewStyle(&excelize.Style{CustomNumFmt: &format}))
		oracle.OK(t, book.SetCellStyle("Sheet1", letter+"2", letter+"9", style))
	}
	table := oracle.Must(read(saved(book)))
	for name, want := range map[string]string{
		"rate": "[12.5%  7%]", "cost": "[1234.567  2]", "code": "[00042  00007]", "day": "[2024-03-05  2024-03-05 12:00:00]",
	} {
		if got := column(table, name); got != want+" <nil>" {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestChoosingASheet(t *testing.T) {
	book := workbook(t, 1, []any{"a", "b"}, []any{1, 2})
	oracle.Must(book.NewSheet("Other"))
	oracle.OK(t, book.SetSheetRow("Other", "A1", &[]any{"a", "b"}))
	oracle.Must(read(saved(book))) // one row is not a table
	oracle.OK(t, book.SetSheetRow("Other", "A2", &[]any{3, 4}))
	path := filepath.Join(t.TempDir(), "two.xlsx")
	oracle.OK(t, os.WriteFile(path, saved(book), 0o600))
	_, err := dataset.Read(path)
	oracle.Fails(t, err, `"Sheet1", "Other"`)
	if got := column(oracle.Must(dataset.Read(path+":other")), "a"); got != "[3] <nil>" {
		t.Errorf("the second sheet has %s", got)
	}
}

// claiming returns a workbook whose index says that its one part unpacks to size bytes.
func claiming(tb testing.TB, size uint64) []byte {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	oracle.Must(archive.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", Method: zip.Deflate, UncompressedSize64: size}))
	oracle.OK(tb, archive.Close())
	return b.Bytes()
}

func TestRefusals(t *testing.T) {
	whole, book := asParquet(t, sales()), asWorkbook(t)
	for message, content := range map[string][]byte{
		"not a complete Parquet": whole[:len(whole)/2],
		"not a complete .npz":    book[:len(book)/2],
		"holds lists":            asParquet(t, []struct{ X []int }{{[]int{1}}}),
		"not text":               asParquet(t, []struct{ X []byte }{{[]byte{0xff}}}),
		"2147483648 bytes":       claiming(t, 3<<30),
		"times its size":         claiming(t, 1<<30),
	} {
		_, err := read(content)
		oracle.Fails(t, err, message)
	}
}

// FuzzRead checks that no file, however damaged, makes a library's panic ours.
func FuzzRead(f *testing.F) {
	f.Add(asParquet(f, sales()[:3]))
	f.Add(saved(workbook(f, 1, saleNames, sales()[0].cells())))
	f.Fuzz(func(t *testing.T, content []byte) {
		table, err := read(content)
		if err == nil {
			_, err = dataset.Infer(table, dataset.Options{})
		}
		if err != nil && !strings.HasPrefix(err.Error(), "f: ") {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}
