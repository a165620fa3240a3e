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
		file, err := Reading{AsTyped: true}.ReadStream(strings.NewReader(content), "f")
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
