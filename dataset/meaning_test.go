package dataset

import (
	"fmt"
	"strings"
	"testing"
)

// inferColumn infers a table whose first column has these cells, and returns that column, its values and any notices.
func inferColumn(o Options, d Dialect, column ...string) (c Column, values []float64, notices string) {
	text := "x\ty\n"
	for i, typed := range column {
		text += fmt.Sprintf("%s\t%d.5\n", typed, i%3)
	}
	o.Notice = func(text string) { notices += text }
	file := must(readAs(Reading{Dialect: d}, text))
	s := must(Infer(file, o))
	if len(s.Omitted) > 0 {
		return Column{Name: s.Omitted[0].Reason}, nil, notices
	}
	return s.Columns[0], must(s.Values(file, Options{}))[0], notices
}

func TestCategoriesMergeOnlyWhenPlainlyTheSame(t *testing.T) {
	declared := Options{Kinds: map[string]Kind{"x": Categorical}}
	for _, c := range []struct{ cells, want, notice string }{
		{"Aa AA aa", "[AA Aa aa] [1 0 2]", ""},
		{"AaBb AABB aabb", "[AABB AaBb aabb] [1 0 2]", ""},
		{"1.1 1.10 1.2", "[1.1 1.10 1.2] [0 1 2]", ""},
		{"007 7 7.0", "[007 7] [0 1 1]", ""},
		{"Yes no YES No.", "[no Yes] [1 0 1 0]", `reads "YES" as "Yes", "No." as "no"`},
		{"EU NA APAC", "[APAC EU NA] [1 2 0]", "--blank NA"},
		{"male NA female", "[female male] [1 NaN 0]", `--blank ""`},
		{"None Mild Na", "[Mild Na None] [2 0 1]", ""},
		{"12345678901234567 12345678901234568", "[12345678901234567 12345678901234568] [0 1]", ""},
	} {
		column, values, notices := inferColumn(declared, Dialect{}, strings.Fields(c.cells)...)
		equal(t, c.cells, fmt.Sprint(column.Categories, values), c.want)
		if !strings.Contains(notices, c.notice) || c.notice == "" && notices != "" {
			t.Errorf("%s: the notices are %q, want %q", c.cells, notices, c.notice)
		}
	}
}

func TestChosenBlanks(t *testing.T) {
	_, values, _ := inferColumn(Options{}, Dialect{Blanks: []string{"-999", "-"}}, "2", "-999", "-", "None", "4")
	equal(t, "numbers", fmt.Sprint(values), "[2 NaN NaN NaN 4]")
	column, _, _ := inferColumn(Options{}, Dialect{Blanks: []string{""}}, "Europe", "NA", "")
	equal(t, "none", column.Categories, []string{"Europe", "NA"})
	column, _, _ = inferColumn(Options{}, Dialect{Blanks: []string{"NA"}}, "EU", "NA", "US")
	equal(t, "NA", column.Categories, []string{"EU", "US"})
}

func TestNumbersComeBackAsTheyWereSpelt(t *testing.T) {
	for _, c := range []struct {
		cells  []string
		values []float64
	}{
		{[]string{"$1,200.50", "$3.00", "-$40.25"}, []float64{1200.5, 3, -40.25}},
		{[]string{"₹300", "₹4100"}, []float64{300, 4100}},
		{[]string{"12.5 €", "7.0 €"}, []float64{12.5, 7}},
		{[]string{"12.5%", "100.0%"}, []float64{12.5, 100}},
		{[]string{"1,250,000", "950"}, []float64{1250000, 950}},
		{[]string{"2.50", "3.00"}, []float64{2.5, 3}},
		{[]string{"1700000012000", "1700000034001"}, []float64{1700000012000, 1700000034001}},
		{[]string{"1970-01-02", "1970-03-01"}, []float64{1, 59}},
		{[]string{"02/01/1970", "25/01/1970"}, []float64{1, 24}},
		{[]string{"1/2/1970 6:00 PM", "1/25/1970 6:00 AM"}, []float64{1.75, 24.25}},
		{[]string{"2 Jan 1970", "12 Feb 1970"}, []float64{1, 42}},
		{[]string{"January 2, 1970", "May 1, 1970", "June 1, 1970"}, []float64{1, 120, 151}},
		{[]string{"1970-01-01T12:00:00Z", "1970-01-03T06:00:00Z"}, []float64{0.5, 2.25}},
		{strings.Fields("19700102 19700103 19700131 19700201 19700301"), []float64{1, 2, 30, 31, 59}},
	} {
		column, values, _ := inferColumn(Options{Dates: true}, Dialect{}, c.cells...)
		equal(t, c.cells[0], values, c.values)
		for i, v := range values {
			equal(t, "spelt", column.Format(v), c.cells[i])
			equal(t, "parsed", must(column.Parse(c.cells[i])), v)
		}
	}
	stamps := Column{Kind: Gaussian, Offset: 1.7e12, Scale: 3e4}
	equal(t, "a mean far from 0", stamps.Round(1700000012345.678), 1700000012345.7)
}

func TestDates(t *testing.T) {
	column, _, _ := inferColumn(Options{}, Dialect{}, "Jan 5th 2024", "Tue, 06 Feb 2024 10:00:00 GMT")
	equal(t, "left out unless asked for", column.Name, "dates")
	column, _, notices := inferColumn(Options{Dates: true}, Dialect{}, "01/02/1970", "03/04/1970")
	equal(t, "in doubt", column.Name != "x" && strings.Contains(notices, "--date-order"), true)
	_, values, _ := inferColumn(Options{Dates: true}, Dialect{DateOrder: "dmy"}, "01/02/1970", "1970-01-05T03:00+03:00")
	equal(t, "settled", values, []float64{31, 4})

	s := must(Infer(table("day\n25/01/1970\n26/01/1970\n"), Options{Dates: true}))
	equal(t, "as in training", must(s.Values(table("day\n01/02/1970\n"), Options{}))[0], []float64{31})
}

func TestUnitsMustAgree(t *testing.T) {
	s := must(Infer(table("rate,cost\n5%,$2\n7%,$3\n"), Options{}))
	fails(t, encodeError(s, "rate,cost\n5%,€2\n"), "not in the column's units")
	fails(t, encodeError(s, "rate,cost\n5%,$2\n0.07,$2\n"), "ambiguous among percentages")
}

func TestCountingColumns(t *testing.T) {
	text := "age,row,x\n"
	for i := range 30 {
		text += fmt.Sprintf("%d,%d,%d.5\n", 20+i, i, i%4)
	}
	equal(t, "left out", must(Infer(table(text), Options{})).Omitted, []Omission{{"row", 2, "an identifier"}})
}

func TestLabelsByCount(t *testing.T) {
	data := table("5\n6\n7\n")
	for content, want := range map[string][]int{"y\n1.0\n\"\"\n0.0\n": {1, -1, 0}, "0\n1\n0\n1\n": {1, 0, 1}, "b\n\na\n": {1, -1, 0}} {
		o := Options{Labels: table(content)}
		equal(t, content, must(must(Infer(data, o)).EncodeLabels(data, o)), want)
	}
}

func TestFilling(t *testing.T) {
	s := must(Infer(table("zip,cost\n02134,\"$1,000.50\"\n10001,$2.25\n"), Options{}))
	file := asTyped("note,zip,cost\n@a,,$3.00\n,10001\n,,\n")
	values := [][]float64{{0, 1, 1}, {3, 1234.5, 2}}
	var out strings.Builder
	equal(t, "counts", must(s.WriteFilled(&out, file, Options{}, values, nil)), Filled{Cells: 4, Left: 2, Escaped: 1})
	equal(t, "text", out.String(), "note,zip,cost\n'@a,02134,$3.00\n,10001,$1234.50\n,10001,$2.00\n")

	out.Reset()
	must(s.WriteFilled(&out, file, Options{Verbatim: true, Draw: 2}, values, nil))
	equal(t, "a second draw, verbatim", strings.Split(out.String(), "\n")[0], "2,@a,02134,$3.00")
}
