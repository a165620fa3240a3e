package workflow

import (
	"slices"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/dataset"
)

// askRows puts a question that has an answer for each row. The data is read as the model's training file was, and
// the columns that it keeps come first in the answer.
func askRows[I any](m *Model, data Data, ability string, question func(I, Data) (*Table, error)) (*Table, error) {
	data = data.For(m.Core.About().Schema)
	var kept []TextColumn
	data.kept = &kept
	answer, err := ask(m, ability, func(answerer I) (*Table, error) { return question(answerer, data) })
	if err != nil || len(data.Keep) == 0 {
		return answer, err
	}
	if len(kept) == 0 || len(kept[0].Cells) != answer.Rows() {
		return nil, errors.Errorf("%s: has no columns that could be kept beside these answers", data.Path)
	}
	for i := range kept {
		// The true value of a predicted column is worth keeping, but needs a name of its own.
		for answer.hasColumn(kept[i].Name) || slices.ContainsFunc(kept[:i], named(kept[i].Name)) {
			kept[i].Name += "_given"
		}
		kept[i].Key = "kept_" + kept[i].Name
	}
	answer.Texts = append(kept, answer.Texts...)
	return answer, nil
}

func named(name string) func(TextColumn) bool {
	return func(column TextColumn) bool { return column.Name == name }
}

func (t *Table) hasColumn(name string) bool {
	return slices.Contains(t.Names, name) || slices.ContainsFunc(t.Texts, named(name))
}

// keep sets aside the columns of a table that the answer is to carry.
func (d Data) keep(table *dataset.Table) error {
	if d.kept == nil {
		return nil
	}
	*d.kept = nil
	for _, column := range d.Keep {
		name, cells, err := table.Cells(column)
		if err != nil {
			return err
		}
		*d.kept = append(*d.kept, TextColumn{Name: name, Cells: cells})
	}
	return nil
}
