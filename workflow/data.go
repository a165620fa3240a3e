package workflow

import (
	"context"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/trainers"
)

// Data is rows to train on or to ask about. Make it with [File], [Rows] or [Tables]. Each kind of model reads
// it in its own way, through one of the methods here, which are the only places that open a data file.
type Data struct {
	// Path is the file, or what messages call rows that are in memory.
	Path string
	// Labels is a file with one label for each row. LabelColumn is instead the column that holds
	// them: a name, or a number from 1. A model that was trained on a label column finds it by itself.
	Labels, LabelColumn string

	rows, labels *dataset.Table // if they are in memory
	err          error          // of putting them there
}

// File is the data in a file, of any format that package dataset reads.
func File(path string) Data { return Data{Path: path} }

// Tables is data that has been read already. labels may be nil.
func Tables(name string, rows, labels *dataset.Table) Data {
	return Data{Path: name, rows: rows, labels: labels}
}

// WithLabel returns the data with the named column as its labels.
func (d Data) WithLabel(column string) Data {
	d.LabelColumn = column
	return d
}

func (d Data) namesLabels() bool { return d.Labels != "" || d.LabelColumn != "" || d.labels != nil }

// Table returns the cells, and the options that a schema needs to encode them.
func (d Data) Table(ctx context.Context) (*dataset.Table, dataset.Options, error) {
	return d.read(ctx, dataset.Read)
}

// TableAsTyped is Table, but keeps a text file's own spelling too, so that it can be written back.
func (d Data) TableAsTyped(ctx context.Context) (*dataset.Table, dataset.Options, error) {
	return d.read(ctx, dataset.ReadAsTyped)
}

func (d Data) read(ctx context.Context, read func(string) (*dataset.Table, error)) (*dataset.Table, dataset.Options, error) {
	options := dataset.Options{LabelColumn: d.LabelColumn, Labels: d.labels}
	options.Notice = func(text string) { Warn(ctx, "%s", text) }
	table := d.rows
	err := d.err
	if err == nil && table == nil {
		table, err = read(d.Path)
	}
	if err == nil && options.Labels == nil && d.Labels != "" {
		options.Labels, err = dataset.Read(d.Labels)
	}
	return table, options, err
}

// InMemory reads a table now, so that later questions about it do not read it again.
func (d Data) InMemory(ctx context.Context) (Data, error) {
	table, options, err := d.Table(ctx)
	d.rows, d.labels = table, options.Labels
	return d, err
}

// Ratings reads rows of user, item and rating. With optional set, the ratings may be absent.
func (d Data) Ratings(_ context.Context, optional bool) (*dataset.Ratings, error) {
	if d.rows != nil {
		return nil, errors.New("ratings are read from a file")
	}
	return dataset.ReadRatings(d.Path, optional)
}

// Documents reads texts, or counts of words. With a nil vocabulary it makes one of up to that size.
func (d Data) Documents(_ context.Context, vocabulary []string, size int) (*dataset.Documents, error) {
	if d.rows != nil {
		return nil, errors.New("documents are read from a file")
	}
	return dataset.ReadDocuments(d.Path, vocabulary, size)
}

// Encode returns the rows as a schema's units, with their labels or targets if they have any.
func (d Data) Encode(ctx context.Context, schema *dataset.Schema) (trainers.Data, error) {
	table, options, err := d.Table(ctx)
	if err != nil {
		return trainers.Data{}, err
	}
	return encode(schema, table, options)
}

func encode(schema *dataset.Schema, table *dataset.Table, o dataset.Options) (trainers.Data, error) {
	labels, err := schema.EncodeLabels(table, o)
	if err != nil {
		return trainers.Data{}, err
	}
	targets, err := schema.EncodeTargets(table, o)
	if err != nil {
		return trainers.Data{}, err
	}
	rows, err := schema.Encode(table, o)
	return trainers.Data{Rows: rows, Labels: labels, Targets: targets}, err
}
