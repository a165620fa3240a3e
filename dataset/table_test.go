package dataset

import (
	"fmt"
	"strings"
	"testing"
)

// survey30 has an identifier, a category, a date, a measurement, free text and a truth value.
func survey30() string {
	text := "id,colour,day,size,remark,sold\n"
	for i := range 30 {
		text += fmt.Sprintf("%d,%s,2024-03-%02d,%d.5,this is a remark on number %d,%v\n", 100+i, []string{"Red", "green", "BLUE"}[i%3], i%9+1, i%4, i%7, i%2 == 0)
	}
	return text
}

func TestMixedTable(t *testing.T) {
	s := must(Infer(table(survey30()), Options{}))
	equal(t, "left out", s.Omitted, []Omission{{"id", 1, "an identifier"}, {"day", 3, "dates"}, {"remark", 5, "free text"}})
	equal(t, "categories", s.Columns[0].Categories, []string{"BLUE", "green", "Red"})
	want := fmt.Sprint(encode(s, survey30()))
	for name, variant := range map[string]string{
		"upper case":  strings.ToUpper(survey30()),
		"semicolons":  strings.NewReplacer(",", ";", ".", ",").Replace(survey30()),
		"tabs, title": "\uFEFFSales\r\n\r\n" + strings.NewReplacer(",", "\t", "\n", "\r\n").Replace(survey30()),
		"dates":       strings.ReplaceAll(survey30(), "2024-03-", "3/24/20"),
		"no header":   strings.SplitN(survey30(), "\n", 2)[1],
	} {
		equal(t, name+", read by the schema", fmt.Sprint(encode(s, variant)), want)
		equal(t, name+", inferred afresh", fmt.Sprint(encode(must(Infer(table(variant), Options{})), variant)), want)
	}

	var notices []string
	rows := must(s.Encode(table("sold,size,colour\nNA,,mauve\n"), Options{Notice: func(n string) { notices = append(notices, n) }}))
	equal(t, "blanks", fmt.Sprint(rows.Float32s()), "[NaN NaN NaN NaN NaN]")
	equal(t, "notices", len(notices) == 1 && strings.Contains(notices[0], `never seen "mauve"`), true)

	declared := must(Infer(table(survey30()), Options{Ignore: []string{"COLOUR"}, Kinds: map[string]Kind{"4": Categorical, "id": Gaussian}}))
	equal(t, "declared width", declared.Width(), 1+4+1)
	equal(t, "headerless categories", table("a,x\nb,y\na,y\nb,x\n").Rows(), 4)
}

func TestSpreadsheetHabits(t *testing.T) {
	equal(t, "years", table("city,2019,2020\na,1.5,2.5\nb,2.5,3.5\na,1,2\n").Names(), []string{"city", "2019", "2020"})
	equal(t, "R", cells(table("\"x\",\"y\"\n\"1\",1.5,−2\n\"2\",3,4\n")), []float64{1.5, -2, 3, 4})
	_, err := ReadFrom(strings.NewReader("k,n\na,1\nb,2\nTotal,3\n"), "f")
	fails(t, err, "line 4")
	for _, format := range []string{"x,%d.5 kg\n", "x,%d.5\nx,-\nx,-\n"} {
		text := "k,n\n"
		for i := range 30 {
			text += fmt.Sprintf(format, i)
		}
		_, err = Infer(table(text), Options{})
		fails(t, err, "not a plain number")
	}

	codes := asTyped("x,zip\n1.5,02134\n2.5,\n")
	s, out := must(Infer(codes, Options{Kinds: map[string]Kind{"zip": Categorical}})), new(strings.Builder)
	must(s.WriteCompleted(out, codes, Options{}, must(s.Encode(table("1,2134\n1,2134\n"), Options{})), nil))
	equal(t, "codes", out.String(), "x,zip\n1.5,02134\n2.5,02134\n")
}

func TestCompletedFileIsAsTyped(t *testing.T) {
	s := must(Infer(table("n;kind;ok\n1,25;=a;TRUE\n-3,5;b;FALSE\n"), Options{}))
	const typed = "Title\nn;kind;ok;note\n;\"b\";TRUE; 007 \n2,50;NA;;@x\n"
	file := asTyped(typed)
	var out strings.Builder
	filled := must(s.WriteCompleted(&out, file, Options{}, must(s.Encode(table("n,kind,ok\n-0.751,b,1\n9,=a,0.9\n"), Options{})), nil))
	equal(t, "text", out.String(), "Title\nn;kind;ok;note\n-0,75;\"b\";TRUE; 007 \n2,50;'=a;TRUE;'@x\n")
	equal(t, "filled", filled, Filled{Cells: 3, Escaped: 1})
	equal(t, "read again", encode(s, out.String())[5:7], []float32{1, 0})
}
