package alignment

import (
	"io"
	"strconv"

	"github.com/deepbelief/deepbelief/dataset/input"
	"github.com/deepbelief/deepbelief/dataset/records"
)

func init() {
	records.Register(records.Format{Name: "an alignment", Matches: Matches, Open: openTable})
}

// SiteNames returns site1, site2 and so on.
func (s Shape) SiteNames() []string {
	names := make([]string, s.Sites)
	for site := range names {
		names[site] = "site" + strconv.Itoa(site+1)
	}
	return names
}

// table gives an alignment's sequences as rows of letters.
type table struct {
	all  *Alignment
	next int
}

func openTable(f *input.File, d records.Dialect) (records.Source, error) {
	all, err := Options{Encoding: d.Encoding}.Parse(f)
	return &table{all: all}, err
}

func (t *table) Names() []string { return t.all.SiteNames() }

func (t *table) Size() (rows int, bytes int64) { return t.all.Len(), int64(len(t.all.Codes)) }

func (t *table) Next(r *records.Record) error {
	if t.next == t.all.Len() {
		return io.EOF
	}
	r.Cells = r.Cells[:0]
	for _, code := range t.all.Sequence(t.next) {
		cell := string(t.all.Alphabet[code : code+1])
		if code == t.all.Alphabet.Gap() {
			cell = "gap" // a dash would be a blank
		}
		r.Cells = append(r.Cells, cell)
	}
	t.next++
	r.Line = t.next
	return nil
}
