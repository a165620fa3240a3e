package alignment

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/dataset/input"
	"github.com/deepbelief/deepbelief/internal/oracle"
)

func open(text string) *input.File { return oracle.Must(input.New(strings.NewReader(text), "f")) }

func parse(text string) (*Alignment, error) { return Options{}.Parse(open(text)) }

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	oracle.Must(w.Write([]byte(text)))
	w.Close()
	return b.String()
}

const clean = ">a\nMKV-LW\n>b\nMRVELF\n"

func TestEverySpellingGivesTheSameSequences(t *testing.T) {
	for name, text := range map[string]string{
		"gzipped":         gzipped(clean),
		"wrapped":         "\uFEFF\n; a comment\n> a\r\nMKV\r\n-LW\r\n\r\n>>b\r\nMRV ELF*",
		"lower case":      strings.ToLower(clean),
		"partly masked":   ">a\nMkv-LW\n>b\nMRVELF\n",
		"dots for gaps":   ">a\nMKV.LW\n>b\nMRVELF\n",
		"A2M":             ">a\nMK..V-LW\n>b\nMRggVELF\n",
		"A3M":             "#6\t1\n>a\nMKV-LW\n>b\nsMRggVELFp\n",
		"unknown letters": ">a\nMKVXLW\n>b\nMRVELF\n",
	} {
		a, err := parse(text)
		if err != nil || !Matches(open(text)) || string(a.FASTA()) != clean {
			t.Errorf("%s gives %v, %v", name, a, err)
		}
	}
}

func TestTheAlphabetIsRecognised(t *testing.T) {
	for letters, want := range map[string]Alphabet{"ACGTNACGT-": DNA, "acguuacgt-": RNA, "ACGTACGTMK": Protein} {
		if got := oracle.Must(parse(">a\n" + letters)).Alphabet; got != want {
			t.Errorf("%s is taken for %s", letters, got.Name())
		}
	}
}

func TestRefusals(t *testing.T) {
	for message, text := range map[string]string{
		`line 1: sequence "short one" has length 5, want 6 as in 2 of the 3`: ">short one\nMKVLW\n" + clean,
		`line 5: sequence "c" has length 0`:                                  clean + ">c\n",
		`line 6: sequence "c" has '?'`:                                       clean + ">c\nMK?ELF",
		"names but no sequences":                                             ">a\n>b\n",
		"want FASTA":                                                         "MKV\n",
	} {
		_, err := parse(text)
		oracle.Fails(t, err, message)
	}
	_, err := Options{Shape: Shape{Alphabet: RNA}}.Parse(open(clean))
	oracle.Fails(t, err, "not in the RNA alphabet")
	if Matches(open(">50K,age\n1,30\n")) {
		t.Error("a table is taken for an alignment")
	}
}

func TestAnAlignmentIsATableToo(t *testing.T) {
	_, cells, err := oracle.Must(dataset.ReadFrom(strings.NewReader(clean), "f")).Cells("site4")
	if err != nil || !slices.Equal(cells, []string{"gap", "E"}) {
		t.Errorf("site 4 has %v, %v", cells, err)
	}
}

// clades returns sequences that each differ from an earlier one in up to that many sites.
func clades(count, sites, mostChanges int) *Alignment {
	random := rand.New(rand.NewPCG(1, 2))
	a := &Alignment{Shape: Shape{Protein, sites}, Names: make([]string, count), Codes: make([]byte, count*sites)}
	for i := 1; i < count; i++ {
		copy(a.Sequence(i), a.Sequence(random.IntN(i)))
		for range random.IntN(mostChanges) {
			a.Sequence(i)[random.IntN(sites)] = byte(random.IntN(len(Protein)))
		}
	}
	return a
}

func TestWeightsCountNeighbours(t *testing.T) {
	a := clades(300, 70, 20)
	for agreeing, identity := range map[int]float64{56: 0.8, 63: 0.9, 70: 1} {
		for i, weight := range oracle.Must(a.Weights(t.Context(), identity)) {
			neighbours := 0
			for j := range a.Len() {
				same := 0
				for site, code := range a.Sequence(i) {
					if code == a.Sequence(j)[site] {
						same++
					}
				}
				if same >= agreeing {
					neighbours++
				}
			}
			oracle.Close(t, fmt.Sprint("a weight at ", identity), weight, 1/float64(neighbours), 0)
		}
	}
}

func BenchmarkWeights(b *testing.B) {
	a := clades(50_000, 500, 100)
	for b.Loop() {
		oracle.Must(a.Weights(b.Context(), 0.8))
	}
}

func TestMutationsFindTheirNumbering(t *testing.T) {
	reference := oracle.Must(parse(">r/11-16\nM-KgVLW\n>other\nMRVELF\n"))
	for mutant, want := range map[string]string{"K3A": "M-AVLW", "k12a:V14-": "M-A-LW", "-2G, W6F": "MGKVLF", "WT": "M-KVLW"} {
		if got := Protein.Spell(oracle.Must(reference.Mutate([]string{mutant}, "")).Codes); got != want {
			t.Errorf("%s gives %s, want %s", mutant, got, want)
		}
	}
	for mutant, message := range map[string]string{"L3A": "has K at 3", "G13A": "an insertion", "K3": "such as A12G", "K3X": "alphabet"} {
		_, err := reference.Mutate([]string{mutant}, "")
		oracle.Fails(t, err, message)
	}
	repeats := oracle.Must(parse(">r\n-KKW\n"))
	_, err := repeats.Mutate([]string{"K2A"}, "")
	oracle.Fails(t, err, "--positions")
	if got := Protein.Spell(oracle.Must(repeats.Mutate([]string{"K2A"}, ByResidue)).Codes); got != "-KAW" {
		t.Errorf("the second residue's mutant is %s", got)
	}
}

// FuzzParse checks that whatever is read is written and read again unchanged, and that no mutant panics.
func FuzzParse(f *testing.F) {
	f.Add(clean, "K2A")
	f.Add(">a/5-9\nAC..G-U\n>b\nACggGAU*\n", "A5C:U8-")
	f.Fuzz(func(t *testing.T, text, mutant string) {
		file, err := input.New(strings.NewReader(text), "f")
		if err != nil {
			return
		}
		Matches(file)
		a, err := Options{}.Parse(file)
		if err != nil {
			return
		}
		again, err := Options{Shape: a.Shape}.Parse(open(string(a.FASTA())))
		if err != nil || !bytes.Equal(again.Codes, a.Codes) {
			t.Fatalf("%q is read again as %v, %v", a.FASTA(), again, err)
		}
		_, _ = a.Mutate([]string{mutant}, "")
	})
}
