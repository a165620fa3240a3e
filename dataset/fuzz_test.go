package dataset

import (
	"io"
	"strings"
	"testing"
)

// FuzzComplete checks that a table which trains can be completed, and read again.
func FuzzComplete(f *testing.F) {
	f.Add(survey30(), "")
	f.Add("t\na;b;c\n1,5;x;\n;=y;true\n2;;0", "b")
	f.Add(",a,b\n0,1,\n1,,u\n2,3,v\n", "2")
	f.Fuzz(func(_ *testing.T, content, label string) {
		file, err := read(strings.NewReader(content), "f", "", true)
		if err != nil || !file.IsText() {
			return
		}
		o := Options{LabelColumn: label}
		s, err := Infer(file, o)
		if err != nil {
			return
		}
		rows := must(s.Encode(file, o))
		clear(rows.Float32s())
		must(s.WriteCompleted(io.Discard, file, o, rows, nil))
		_, _ = s.Encode(file, Options{Asked: []int{0}}) // it may refuse, but must not panic
	})
}

func FuzzRatings(f *testing.F) {
	f.Add("user,item,rating\n1,2,3.5\n", true)
	f.Add("1::2::3::4\n", false)
	f.Fuzz(func(t *testing.T, content string, optional bool) {
		if r, err := parseRatings(strings.NewReader(content), optional); err == nil {
			for _, e := range r.Entries {
				if r.Users[e.User] == "" || r.Items[e.Item] == "" || !optional && !finite(float64(e.Value)) {
					t.Fatalf("accepted %v", e)
				}
			}
		}
	})
}

func FuzzDocuments(f *testing.F) {
	f.Add("1 3:1 1:2\n0\n")
	f.Add("some words\nmore words")
	f.Fuzz(func(t *testing.T, content string) {
		if d, err := parseDocuments(strings.NewReader(content), nil, 5); err == nil {
			for _, counts := range d.Counts {
				for _, c := range counts {
					if int(c.Word) >= len(d.Vocabulary) || c.Times < 1 {
						t.Fatalf("accepted %v", c)
					}
				}
			}
		}
	})
}
