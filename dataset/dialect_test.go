package dataset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// grid spells a table as its names and then its rows.
func grid(t *Table) string {
	lines := []string{strings.Join(t.names, "~")}
	for i := range t.rows {
		var row []string
		for j := range t.columns {
			row = append(row, t.text(i, j))
		}
		lines = append(lines, strings.Join(row, "~"))
	}
	return strings.Join(lines, " / ")
}

func readAs(how Reading, content string) (*Table, error) {
	return how.ReadStream(strings.NewReader(content), "f")
}

func TestLayouts(t *testing.T) {
	for _, c := range []struct{ kind, content, want string }{
		{"spaces in cells", "band,ok\n5 to 9,y\n1 to 4,n\n", "band~ok / 5 to 9~y / 1 to 4~n"},
		{"semicolons in cells", "who,likes\nal,tea;jam\nbo,jam;ham\n", "who~likes / al~tea;jam / bo~jam;ham"},
		{"commas in cells", "who;kg\nLee, Al;1,5\nNg, Bo;2\n", "who~kg / Lee, Al~1,5 / Ng, Bo~2"},
		{"decimal commas without a header", "1,5;2,5\n3,5;4\n", " / 1,5~2,5 / 3,5~4"},
		{"one column of phrases", "size\nSize 1\nSize 2\nSize 1\n", "size / Size 1 / Size 2 / Size 1"},
		{"bars", "a|b\n1|x\n2|y\n", "a~b / 1~x / 2~y"},
		{"a declared separator", "sep=;\na,b;c\n1,2;3\n", "a,b~c / 1,2~3"},
		{"numbers as names", "leaf,500,505,510\nk,0.1,0.3,0.2\nm,0.4,0.2,0.3\n", "leaf~500~505~510 / k~0.1~0.3~0.2 / m~0.4~0.2~0.3"},
		{"numbers as names beside an index", ",7,8\n0,1,0\n1,0,1\n", "7~8 / 1~0 / 0~1"},
		{"dates as names", "town,1/22/20,1/23/20\nx,1,2\ny,3,5\n", "town~1/22/20~1/23/20 / x~1~2 / y~3~5"},
		{"a first row that is mostly blank", "owl,,\nhen,1,2\nowl,3,4\n", " / owl~~ / hen~1~2 / owl~3~4"},
		{"a last column that is mostly blank", "a,b\nx,\ny,\nx,2\n", "a~b / x~ / y~ / x~2"},
		{"short rows", "a,b,c\n1,2\n3,4,5\n6\n7,8,9\n", "a~b~c / 1~2~ / 3~4~5 / 6~~ / 7~8~9"},
		{"an index that repeats", ",a\n0,5\n1,6\n0,7\n", "a / 5 / 6 / 7"},
		{"an index saved twice", ",Unnamed: 0,a\n0,4,1.5\n1,9,2.5\n", "a / 1.5 / 2.5"},
		{"R's header", "a\tb\n1\t0.5\tx\n2\t1.5\ty\n", "a~b / 0.5~x / 1.5~y"},
		{"a row of blanks", "a,b\n1,2\n,\n\n3,4\n", "a~b / 1~2 / ~ / 3~4"},
		{"blanks in one column", "a\n1\n\n\"\"\n2\n\n", "a / 1 /  /  / 2"},
		{"repeated names", "a,a,,a\n1,2,3,4\n", "a~a.1~unnamed.1~a.2 / 1~2~3~4"},
		{"notes above the header", "Source:,Us\nDay:,Monday\n\na,b\n1,2\n3,4\n", "a~b / 1~2 / 3~4"},
		{"a Markdown fence", "```csv\na,b\nx,1\ny,2\n```\n", "a~b / x~1 / y~2"},
		{"comments", "# one\n# two\n1,2\n3,4\n", " / 1~2 / 3~4"},
		{"quotes within cells", "a,b\n5\" nail,1\n\"Big\" Al,2\n", `a~b / 5" nail~1 / "Big" Al~2`},
		{"line ends of text mode", "a\r\r\n1\r\r\n2\r\r\n", "a / 1 / 2"},
	} {
		got, err := readAs(Reading{}, c.content)
		if err != nil {
			t.Errorf("%s: %v", c.kind, err)
			continue
		}
		equal(t, c.kind, grid(got), c.want)
	}
}

func TestDoubtsAreRefusedUntilSettled(t *testing.T) {
	for _, c := range []struct {
		content, flag string
		settled       Dialect
		want          []float64
	}{
		{"0,1,2\n0.5,0.1,0.2\n", "--header", Dialect{Header: "yes"}, []float64{0.5, 0.1, 0.2}},
		{"0,1,2\n0.5,0.1,0.2\n", "--header", Dialect{Header: "no"}, []float64{0, 1, 2, 0.5, 0.1, 0.2}},
		{"x\n1,5\n2,5\n", "--decimal", Dialect{Decimal: ","}, []float64{1.5, 2.5}},
		{"a\tb\n1.250\t1\n950\t2\n", "--decimal", Dialect{Decimal: ","}, []float64{1250, 1, 950, 2}},
		{"a\tb\n1.250\t1\n950\t2\n", "--decimal", Dialect{Decimal: "."}, []float64{1.25, 1, 950, 2}},
		{"a~b\n1~2\n3~4\n5~6\n7~8\n9~1\n2~2\n3~2\n4~2\n5~2\n6~2\n", "--separator", Dialect{Separator: "~"}, nil},
		{"\xb0C,b\n1,2\n", "--encoding", Dialect{Encoding: "windows-1252"}, []float64{1, 2}},
	} {
		got, err := readAs(Reading{}, c.content)
		if err == nil {
			_, err = Infer(got, Options{})
		}
		fails(t, err, c.flag)
		if values := cells(must(readAs(Reading{Dialect: c.settled}, c.content))); c.want != nil {
			equal(t, c.content, values, c.want)
		}
	}
	_, err := readAs(Reading{}, "a,b;c\nd,e;f\n")
	fails(t, err, "--separator")
	equal(t, "decoded", must(readAs(Reading{Dialect: Dialect{Encoding: "cp1252"}}, "\xb0C\n1\n")).Names(), []string{"°C"})
	_, err = readAs(Reading{Dialect: Dialect{Encoding: "shift_jis"}}, "a\n\x81\n")
	fails(t, err, "line 2 is not shift_jis text")
	_, err = readAs(Reading{Dialect: Dialect{Encoding: "klingon"}}, "a\n1\n")
	fails(t, err, "--encoding")
}

func TestSchemaSettlesDoubts(t *testing.T) {
	unnamed := must(Infer(table("1300,1400\n1200,1700\n1500,1100\n"), Options{}))
	equal(t, "not years", must(readAs(Reading{Schema: unnamed}, "2050,1900\n1400,1300\n1600,1500\n")).Rows(), 3)

	pets := must(Infer(table("pet,home\ncat,flat\ndog,farm\n"), Options{}))
	equal(t, "an unseen row is no header", must(readAs(Reading{Schema: pets}, "pet,home\n\nemu,zoo\ncat,flat\n")).Rows(), 2)

	german := must(Infer(table("a;b\n1,5;7\n2.500,25;8\n"), Options{}))
	equal(t, "thousands", must(german.Values(table("a;b\n1.250;7\n"), Options{}))[0], []float64{1250})
	equal(t, "plain evidence wins", must(german.Values(table("a,b\n1.25,7\n"), Options{}))[0], []float64{1.25})
}

func TestLateDecimalComma(t *testing.T) {
	values := cells(table("a\tb\n" + strings.Repeat("1.000\t2\n", 300) + "0,5\t2\n"))
	equal(t, "first and last", []float64{values[0], values[600]}, []float64{1000, 0.5})
}

func TestForeignFormatsAreNamed(t *testing.T) {
	for content, name := range map[string]string{
		"MATLAB 5.0 MAT-file, Platform": "MATLAB", "\x89HDF\r\n\x1a\n": "HDF5", "\xd0\xcf\x11\xe0\xa1": ".xls",
		"ARROW1\x00\x00": "Feather", "\x80\x04\x95": "pickle", gzipped("X\n\x00\x00\x00\x03"): ".rds",
		"[{\"a\": 1, \"b\": 2}]": "JSON", "{\"a\": 1}\n{\"a\": 2}\n": "JSON", "@relation r\n@data\n1,2\n": "ARFF",
		"BZh91AY&SY\x01": "bzip2", "PAR1\x15\x00": "dataset/formats",
	} {
		_, err := readAs(Reading{}, content)
		fails(t, err, name)
	}
}

func TestBlocksAddUpToTheTable(t *testing.T) {
	text, pixels := "a;b\n", make([]byte, 2*50)
	for i := range 50 {
		text += fmt.Sprintf("%d,5;%d\n", i, i%3)
		pixels[2*i] = byte(i)
	}
	for _, content := range []string{text, gzipped(idx(pixels, 50, 2))} {
		path := filepath.Join(t.TempDir(), "f")
		must(0, os.WriteFile(path, []byte(content), 0o600))
		r := must(Open(path, Reading{}))
		var all []float64
		block, err := r.Next(16)
		for ; err == nil; block, err = r.Next(16) {
			all = append(all, cells(block)...)
		}
		equal(t, "the end", errors.Is(err, io.EOF), true)
		equal(t, "cells", all, cells(must(Read(path))))
		must(0, r.Close())
	}
}

func TestMemoryFollowsTheCells(t *testing.T) {
	const rows = 200_000
	content := "x\n" + strings.Repeat("1.25\n300\n", rows/2)
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	got := table(content)
	runtime.GC()
	runtime.ReadMemStats(&after)
	if held := int64(after.HeapAlloc) - int64(before.HeapAlloc); held > 10*rows || got.Rows() != rows {
		t.Errorf("%d rows hold %d bytes, want 9 a cell", got.Rows(), held)
	}
	runtime.KeepAlive(content)
}
