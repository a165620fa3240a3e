package trainers

import (
	"slices"

	"github.com/pkg/errors"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/units"
)

// Data is a training set in memory.
type Data struct {
	// Rows is a float32 or float64 matrix with one case in each row. NaN marks a blank, which training infers.
	Rows *tensor.Dense
	// Labels, if given, holds each row's class, from 0, or −1 for a row without one.
	Labels []int
	// Targets holds each row's wanted outputs, for a regressor. They should be standardised.
	Targets *tensor.Dense
	// Weights, if given, says how much each row counts. A row of weight 0 is as if it were absent.
	Weights []float64
}

func (d Data) classes() int {
	if len(d.Labels) == 0 {
		return 0
	}
	return slices.Max(d.Labels) + 1
}

// Batch checks the data against a model's data units, and gives a model with classes its labels as one-hot rows.
// It leaves out the targets.
func (d Data) Batch(inputs units.Side, classes int) (Batch, error) {
	rows, err := models.CheckPartialRows(d.Rows, inputs)
	if err != nil {
		return Batch{}, err
	}
	count := rows.Shape()[0]
	if (classes > 0 || d.Labels != nil) && len(d.Labels) != count {
		return Batch{}, errors.Errorf("there are %d labels for %d rows", len(d.Labels), count)
	}
	batch := Batch{Rows: rows}
	batch.Weights, err = d.weightColumn(count)
	if err == nil && classes > 0 {
		batch.Labels, err = models.OneHot(d.Labels, classes)
	}
	return batch, err
}

// Source is [Data.Batch] as a Source.
func (d Data) Source(inputs units.Side, classes int) (Source, error) {
	all, err := d.Batch(inputs, classes)
	if err != nil {
		return nil, err
	}
	return InMemory(all)
}

func (d Data) weightColumn(rows int) (*tensor.Dense, error) {
	if d.Weights == nil {
		return nil, nil
	}
	if len(d.Weights) != rows {
		return nil, errors.Errorf("there are %d weights for %d rows", len(d.Weights), rows)
	}
	return dense.Wrap(dense.Narrowed(d.Weights).Float32s(), rows, 1), nil
}

// checkBatch reports a batch that does not fit a model's data units and classes.
func checkBatch(batch Batch, inputs units.Side, classes int) error {
	if _, err := models.CheckPartialRows(batch.Rows, inputs); err != nil || classes == 0 {
		return err
	}
	if batch.Labels == nil {
		return errors.Errorf("the model has %d classes, and the data has no labels", classes)
	}
	_, err := models.CheckPartialRows(batch.Labels, units.Side{units.Categorical(classes)})
	return errors.Wrap(err, "labels")
}
