package documents

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deepbelief/deepbelief/dataset/input"
)

func parse(text string, o Options) (*Set, error) {
	f, err := input.New(strings.NewReader(text), "f")
	if err != nil {
		return nil, err
	}
	return Parse(f, o)
}

func TestParse(t *testing.T) {
	words := []string{"cat", "dog", "émeu"}
	known := Options{Vocabulary: words}
	const three = "[[{0 2} {2 1}] [] [{0 1} {1 1}]] false"
	for _, c := range []struct {
		text string
		o    Options
		want string
	}{
		{"# counts\n1 3:1 1:2\n0\n\n-1 qid:4 2:1 1:1 # note\n", known, three},
		{"1 2:1 0:2\n0\n1 1:1 0:1\n", known, three},
		{"The cat, a CAT and an Émeu.\r\n\r\ndog-cat\r\n\r\n", known, three},
		{"cat cat émeu\n\nof 42\ndog cat", Options{Vocabulary: words, SkipEmptyLines: true}, three},
		{"# Column indices are zero-based\n1 1:4\n", known, "[[{1 4}]] false"},
		{"1 1:4\n", known, "[[{0 4}]] true"},
		{"1 1:4\n", Options{Vocabulary: words, FirstWord: new(0)}, "[[{1 4}]] false"},
		{"1 1:4\n", Options{Vocabulary: words, TrainedFromZero: true}, "[[{1 4}]] false"},
		{"1 0:4 2:1\n", Options{}, "[0 1 2] "},
		{"the dog and the cat\na cat 12\némeu", Options{Size: 2}, "[cat dog] "},
		{"1 0:4\n", Options{Vocabulary: []string{"1", "2"}}, "--first-word"},
		{"1 0:1\n1 3:2", known, "line 2 has word 3"},
		{"1 4:1", known, "from 1 to 3"},
		{"1 1:0.5", known, "whole number"},
		{"zebra", known, "no words"},
		{"\xe9meu", known, "--encoding"},
		{"\xe9meu", Options{Vocabulary: words, Encoding: "latin1"}, "[[{2 1}]]"},
	} {
		set, err := parse(c.text, c.o)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(set.Vocabulary, set.Counts, set.Assumed)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q gives %s; want %s", c.text, got, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1 3:1 1:2\n0\n")
	f.Add("some words\nmore words")
	f.Fuzz(func(t *testing.T, content string) {
		set, err := parse(content, Options{Size: 5})
		if err != nil {
			return
		}
		for _, counts := range set.Counts {
			for _, c := range counts {
				if c.Word < 0 || int(c.Word) >= len(set.Vocabulary) || c.Times < 1 {
					t.Fatalf("accepted %v", c)
				}
			}
		}
	})
}
