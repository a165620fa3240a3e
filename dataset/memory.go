package dataset

import (
	"bytes"
	"encoding/csv"

	"github.com/pkg/errors"
)

// NewTable makes a table from cells in memory, spelt as in a CSV file with decimal points. "" is a blank.
// The source is what messages call it.
func NewTable(source string, names []string, rows [][]string) (*Table, error) {
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(append([][]string{names}, rows...)); err != nil {
		return nil, errors.Wrap(err, source)
	}
	table, err := ReadFrom(&text, source)
	if err == nil && (table.Rows() != len(rows) || len(table.Names()) != len(names)) {
		return nil, errors.Errorf("%s: has rows of blanks, or names that read as data", source)
	}
	return table, err
}
