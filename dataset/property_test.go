package dataset

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	tableCount = flag.Int("tables", 300, "random tables to write and read back")
	tableSeed  = flag.Uint64("table-seed", 1, "seed of the random tables")
)

// randomTable is a table, and a file that holds it.
type randomTable struct {
	names   []string   // nil without a header
	cells   [][]string // by column, as typed
	numbers [][]float64
	file    string
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

var awkwardWords = [][]string{
	{"red", "green", "blue"}, {"18 to 24", "25 to 34", "35 to 44"}, {"Go;C", "Go;R", "C;R"}, {"Grade 1", "Grade 2"},
	{"Smith, Ann", "Jones, Bo", "Lee, Cy"}, {"a|b", "b|c"}, {"12 Elm Road", "7 Oak Street", "31 Mill Lane"},
	{`5" pipe`, `say "hi"`, "plain"}, {"two\nlines", "one line"}, {"A1", "B2", "C3"}, {"Zürich", "東京", "São Paulo"},
	{"x,y", "y,z"}, {"tab\tin", "out"}, {"2024-01-05", "2024-02-17", "2023-11-30"},
}

// randomColumn returns cells, and their values if they are numbers.
func randomColumn(r *rand.Rand, rows int, separator, mark string) (cells []string, numbers []float64) {
	kind, words := r.IntN(5), oneOf(r, awkwardWords...)
	decimals, size := oneOf(r, 1, 2, 3, 4), oneOf(r, 1.0, 10, 1000)
	if separator == mark && decimals == 3 {
		decimals = 2 // between commas, "7,807" is taken for thousands unless another number shows otherwise
	}
	for range rows {
		if kind < 2 {
			cells = append(cells, oneOf(r, words...))
			continue
		}
		text := strconv.FormatFloat(r.NormFloat64()*size, 'f', decimals, 64)
		if kind == 2 {
			text = strconv.Itoa(r.IntN(2 * int(size)))
		}
		cells, numbers = append(cells, strings.Replace(text, ".", mark, 1)), append(numbers, must(strconv.ParseFloat(text, 64)))
	}
	return cells, numbers
}

func randomNames(r *rand.Rand, width int) (names []string) {
	style, words := r.IntN(8), []string{"age", "body mass", "price, net", "x1", "Größe", "a;b", "rate %", "kind of 2"}
	r.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	for j := range width {
		switch {
		case style < 2:
			return nil
		case style == 2 && j > 0 && width > 2:
			names = append(names, strconv.Itoa(2018+j))
		case style == 3 && width > 2:
			names = append(names, strconv.Itoa(400+10*j))
		default:
			names = append(names, words[j])
		}
	}
	return names
}

func newRandomTable(r *rand.Rand) (t randomTable) {
	separator := oneOf(r, ",", ",", ";", "\t", "|", " ")
	mark, blank := ".", oneOf(r, "", "", "NA")
	if separator == ";" && r.IntN(4) > 0 || r.IntN(8) == 0 {
		mark = ","
	}
	if separator == " " {
		blank = "NA"
	}
	rows, width := 12+r.IntN(50), 2+r.IntN(6)
	t.names = randomNames(r, width)
	for range width {
		cells, numbers := randomColumn(r, rows, separator, mark)
		for i := range cells {
			if i < 3 && r.IntN(6) == 0 || r.IntN(40) == 0 {
				cells[i] = blank
				if numbers != nil {
					numbers[i] = math.NaN()
				}
			}
		}
		t.cells, t.numbers = append(t.cells, cells), append(t.numbers, numbers)
	}
	t.write(r, separator)
	return t
}

func (t *randomTable) write(r *rand.Rand, separator string) {
	quoteAll, ending := r.IntN(5) == 0, oneOf(r, "\n", "\r\n")
	special := "\"\n" + separator
	if separator == " " {
		special += "\t,;|" // unquoted, "x,y 5" could not be told from "basic,Grade 5"
	}
	line := func(cells []string) {
		for j, text := range cells {
			if quoteAll || strings.ContainsAny(text, special) || separator == " " && text == "" {
				cells[j] = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
			}
		}
		t.file += strings.Join(cells, separator) + ending
	}
	var index []string
	if t.names != nil {
		t.file = oneOf(r, "", "", "", "\uFEFF", "Survey results"+ending+ending, "# made by hand"+ending)
		if r.IntN(4) == 0 {
			index = []string{""}
		}
		line(slices.Concat(index, t.names))
	}
	for i := range t.cells[0] {
		var row []string
		if index != nil {
			row = []string{strconv.Itoa(i)}
		}
		for _, column := range t.cells {
			row = append(row, column[i])
		}
		line(row)
	}
}

// check returns what was misread, or a refusal.
func (t *randomTable) check() (misread string, refusal error) {
	got, err := ReadFrom(strings.NewReader(t.file), "f")
	if err != nil {
		return "", err
	}
	if !slices.Equal(got.Names(), t.names) || got.Columns() != len(t.cells) {
		return fmt.Sprintf("%d columns named %q", got.Columns(), got.Names()), nil
	}
	for j, want := range t.cells {
		_, cells, _ := got.Cells(strconv.Itoa(got.indexColumns + j + 1))
		if !slices.Equal(cells, want) {
			return fmt.Sprintf("column %d is %q", j+1, cells), nil
		}
		if t.numbers[j] == nil {
			continue
		}
		n, err := got.numbers([]*Column{{}}, []int{j}, got.dialect(nil), Options{})
		if err != nil {
			return "", err
		}
		must(0, n.eachRow(func(i int, values []float64) error {
			if fmt.Sprint(values[0]) != fmt.Sprint(t.numbers[j][i]) {
				misread = fmt.Sprintf("%q is %g", cells[i], values[0])
			}
			return nil
		}))
	}
	return misread, nil
}

// TestRandomTables writes awkward tables in every dialect. Each must be read back exactly, or refused with the flag
// that would settle it.
func TestRandomTables(t *testing.T) {
	refused := 0
	for n := range *tableCount {
		written := newRandomTable(rand.New(rand.NewPCG(*tableSeed, uint64(n))))
		misread, refusal := written.check()
		switch {
		case misread != "":
			t.Errorf("table %d: %.150s, in\n%.220s", n, misread, written.file)
		case refusal != nil && !strings.Contains(refusal.Error(), " --"):
			t.Errorf("table %d is refused without a way out: %v, in\n%.220s", n, refusal, written.file)
		case refusal != nil:
			refused++
			t.Logf("table %d: %v, in %.120q", n, refusal, written.file)
		}
	}
	t.Logf("%d of %d were refused", refused, *tableCount)
	if 20*refused > *tableCount {
		t.Errorf("%d of %d were refused; at least 95%% must be read", refused, *tableCount)
	}
}
