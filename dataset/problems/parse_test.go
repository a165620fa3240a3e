package problems_test

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/deepbelief/deepbelief/dataset/problems"
	"github.com/deepbelief/deepbelief/internal/oracle"
)

type file struct {
	format problems.Format
	text   string
}

// energies lists the energy of every state, with the first variable changing fastest.
func energies(p *problems.Problem) (all []float64) {
	for code := range 1 << p.Size {
		state := make([]float32, p.Size)
		for i := range state {
			state[i] = []float32{p.Off(), 1}[code>>i&1]
		}
		all = append(all, p.Energy(state))
	}
	return all
}

func wantEnergies(t *testing.T, want []float64, files []file) {
	t.Helper()
	for _, f := range files {
		p, err := problems.Parse(iotest.OneByteReader(strings.NewReader(f.text)), f.format)
		if err != nil {
			t.Errorf("%q: %v", f.text, err)
		} else if got := energies(p); !slices.Equal(got, want) || p.Validate() != nil {
			t.Errorf("%q has the energies %v; want %v", f.text, got, want)
		}
	}
}

const banner = "%%MatrixMarket matrix "

// Each file holds 2·x₀ − 1.5·x₁ + 5·x₀·x₁.
var quboFiles = []file{
	{"qubo", "0 0 2\n1 1 -1.5\n0 1 5\n"},
	{"qubo", "2 4\r\n1 1 2\r\n\r\n2 2 -1.5\r\n1 2 1\r\n2 1 4"},
	{"qubo", "\ufeffMy problem 7\ri,j,value\r0,0,2\r,,\r1, 1, −1.5\r0,1,5 # a remark\r"},
	{"qubo", "1;1;2\n2;2;-1,5\n1;2;5\n"},
	{"qubo", "1\t1\t2\n2\t2\t-1,5\n1\t2\t5\n"},
	{"qubo", `"0","0","2"` + "\n" + `"1","1","-1,5"` + "\n" + `"0","1","5"`},
	{"qubo", ",i,j,value\n0,0,0,2\n1,1,1,-1.5\n2,0,1,5\n"},
	{"qubo", "weights of pairs\n0 0 2\n1 1 -1.5\n0 1 5\n"},
	{"qubo", "value i j\n2 0 0\n-1.5 1 1\n5 0 1\n"},
	{"qubo", "Weight,from,to\n2,0,0\n-1.5,1,1\n5,0,1\n"},
	{"qubo", "0.0e+00 0.0e+00 2.0e+00\n1.0e+00 1.0e+00 -1.5e+00\n0.0e+00 1.0e+00 5.0e+00\n"},
	{"", "c made by hand\np qubo 0 2 2 1\nc=== nodes\n0 0 2\n1 1 -1.5\nc pairs; 1 of 1\n0 1 5\n"},
	{"", "# vartype=BINARY\n0 0 2\n1 1 -1.5\n0 1 5\n"},
	{"biqmac", "2 3\n1 1 2\n1 2 2.5\n2 2 -1.5\n"},
	{"qubo", banner + "coordinate real general\n% note\n2 2 3\n1 1 2\n2 1 5\n2 2 -1.5\n"},
	{"matrix", banner + "coordinate real symmetric\n2 2 3\n1 1 2\n2 1 2.5\n2 2 -1.5\n"},
	{"qubo", banner + "array real general\n2 2\n2\n1\n4\n-1.5\n"},
	{"qubo", banner + "array real symmetric\n2 2\n2\n2.5\n-1.5\n"},
	{"matrix", "2 5\n0 -1.5\n"},
	{"matrix", "2\n2 2.5\n2.5 -1.5\n"},
	{"matrix", "Table 1\na,b\n2,1\n4,-1.5\n"},
	{"matrix", "0,1\n2,1\n4,-1.5\n"},
	{"matrix", ",0,1\n0,2,1\n1,4,-1.5\n"},
	{"matrix", `"","V1","V2"` + "\n" + `"cat",2,1` + "\n" + `"dog",4,-1.5`},
}

func TestEveryFormOfAQUBO(t *testing.T) { wantEnergies(t, []float64{0, 2, -1.5, 5.5}, quboFiles) }

func TestEveryFormOfSpins(t *testing.T) {
	wantEnergies(t, []float64{2, -2, -4, 4}, []file{
		{"ising", "1 1 1\n1 2 3\n"},
		{"", "# vartype=SPIN\n0 0 1\n0 1 3\n"},
		{"ising", banner + "coordinate real symmetric\n2 2 2\n1 1 1\n2 1 1.5\n"},
	})
}

func TestEveryFormOfAGraphCountsAnEdgeOnce(t *testing.T) {
	wantEnergies(t, []float64{2, 0, -2, 0, 0, -2, 0, 2}, []file{
		{"gset", "3 2\n1 2 1\n2 3 1\n"},
		{"", "c a path\np edge 3 2\ne 1 2\ne 2 3\n"},
		{"gset", banner + "coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n"},
		{"gset", banner + "coordinate integer general\n3 3 4\n2 1 1\n1 2 1\n3 2 1\n2 3 1\n"},
		{"gset", banner + "coordinate integer general\n3 3 2\n1 2 1\n2 3 1\n"},
	})
}

func TestDeclaredVariablesAreKept(t *testing.T) {
	p := oracle.Must(problems.Parse(strings.NewReader("p qubo 0 5 1 0\n2 2 -1\n"), problems.QUBO))
	if p.Size != 5 || p.First != 0 || p.Terms[0].I != 2 {
		t.Errorf("got %+v; want five variables from 0", p)
	}
}

var refusals = map[file]string{
	{"qubo", "1;1;1.250\n1;2;3"}:                                      "ambiguous",
	{"qubo", "i,j,value\n2,1,\n1,2,3"}:                                "line 2: has 2 values",
	{"matrix", ",2,0\n0,1,4\n1,0,2"}:                                  `line 1: ""`,
	{"gset", "2 1\n1 3 1"}:                                            "line 2: index 3",
	{"gset", "2 1\n0 1 1"}:                                            "line 2: index 0",
	{"gset", "2 1\n1 2 x"}:                                            `line 2: "x"`,
	{"gset", "2 2\n1 2 1"}:                                            "line 1: promises 2 lines of terms, but 1",
	{"gset", "1 2 1"}:                                                 "nodes edges",
	{"gset", "2 1\n1 2"}:                                              "line 2: has 2 values",
	{"gset", "99999999999 1"}:                                         "line 1",
	{"gset", ""}:                                                      "no lines",
	{"qubo", "l 2 3\n1 1 1"}:                                          `line 1: index "l"`,
	{"qubo", "1 1 nan"}:                                               `line 1: "nan"`,
	{"qubo", "1 1 1,250\n1 2 3"}:                                      "ambiguous",
	{"qubo", "1 1 1,5\n1 2 2.5"}:                                      "one decimal mark",
	{"qubo", "1,000 1 1"}:                                             `index "1,000"`,
	{"qubo", "# vartype=SPIN\n0 1 1"}:                                 "holds spins",
	{"ising", "p qubo 0 2 0 1\n0 1 1"}:                                "holds bits",
	{"matrix", "p qubo 0 3 0 1\n0 1 1"}:                               "holds bits",
	{"qubo", "p qubo 0 3 2 1\n0 0 1"}:                                 "promises 3 lines",
	{"qubo", "p qubo 0 2 1 0\n2 2 1"}:                                 "index 2 is outside 0 to 1",
	{"qubo", "p cnf 2 1\n1 2 0"}:                                      "p qubo",
	{"qubo", "1 0 0 0\n0 1 0 0"}:                                      `"matrix"`,
	{"", "0 1 1"}:                                                     "name the format",
	{"maxcut", "0 1 1"}:                                               "must be gset",
	{"biqmac", "2 2\n1 2 1\n2 1 1"}:                                   "both 1 2 and 2 1",
	{"matrix", "1 2 3\n4 5 6"}:                                        "line 1: has 3 values",
	{"matrix", "1,,3\n4,5,6\n7,8,9"}:                                  `line 1: ""`,
	{"qubo", banner + "array real general\n2 3"}:                      "square",
	{"qubo", banner + "array real general\n2 2\n1\n2"}:                "promises 4",
	{"qubo", banner + "coordinate complex general\n"}:                 `"complex"`,
	{"gset", banner + "coordinate real general\n2 2 2\n1 2 1\n2 1 3"}: "undirected",
}

func TestFaultsAreNamed(t *testing.T) {
	for f, message := range refusals {
		_, err := problems.Parse(strings.NewReader(f.text), f.format)
		oracle.Fails(t, err, message)
	}
}

func TestStates(t *testing.T) {
	p := &problems.Problem{Format: problems.Ising, Size: 3}
	for _, text := range []string{
		"1 -1 1", "s\n1\n-1\n1\n", "[1,-1,1]", `{"energy":2,"state":[1,-1,1]}`, "energy  2\nstate   1 -1 1\nothers  3\n        4\n",
	} {
		oracle.Near(t, text, oracle.Must(p.ParseState(strings.NewReader(text))), []float32{1, -1, 1}, 0)
	}
	for text, message := range map[string]string{"1 0 1": "value 2 is 0", "1 1": "has 2 values", "1 x 1": `"x"`} {
		_, err := p.ParseState(strings.NewReader(text))
		oracle.Fails(t, err, message)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range quboFiles {
		f.Add(seed.text, string(seed.format))
	}
	for seed := range refusals {
		f.Add(seed.text, string(seed.format))
	}
	f.Fuzz(func(t *testing.T, text, format string) {
		if p, err := problems.Parse(strings.NewReader(text), problems.Format(format)); err == nil {
			oracle.OK(t, p.Validate())
		}
		p := &problems.Problem{Format: problems.QUBO, Size: 3}
		if state, err := p.ParseState(strings.NewReader(text)); err == nil {
			oracle.OK(t, p.CheckState(state))
		}
	})
}
