package workflow

import (
	"context"
	"math"
	"slices"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models/tabular"
)

func (t tableModel) Predict(ctx context.Context, data Data, p Prediction) (*Table, error) {
	return t.PredictIntervals(ctx, data, p)
}

func (t tableModel) PredictIntervals(ctx context.Context, data Data, p Prediction) (*Table, error) {
	asked, err := t.askedColumns(p)
	if err != nil {
		return nil, err
	}
	q, err := t.read(ctx, data, asked...)
	if err != nil {
		return nil, err
	}
	answer := &Table{Key: "predictions"}
	parts := make([]predicted, t.model.Width())
	for _, c := range asked {
		parts[c] = t.addPredicted(answer, c, p, len(asked) == 1)
	}
	if slices.Equal(asked, t.labelIfAny()) {
		answer.Key, answer.Texts[0].Name = "probabilities", "label"
	}
	rows, width := q.cells.Rows(), len(answer.Names)
	values := make([]float64, rows*width)
	answer.Values = dense.Wrap(values, rows, width)
	err = t.model.Predict(ctx, q.cells, asked, func(r, c int, d *tabular.Distribution) {
		parts[c].write(values[r*width+parts[c].first:], d)
	})
	if err != nil {
		return nil, err
	}
	return q.answered(answer), nil
}

func (t tableModel) askedColumns(p Prediction) (asked []int, err error) {
	for _, name := range p.Columns {
		c, err := t.find(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(asked, c) {
			asked = append(asked, c)
		}
	}
	if asked == nil {
		asked = t.labelIfAny()
	}
	if asked == nil {
		return nil, unable(t.model, "predict a label, since it has no classes; name a column to predict")
	}
	if p.Interval != nil && !slices.ContainsFunc(asked, func(c int) bool { return isMeasurement(t.column(c)) }) {
		return nil, errNoMeasurement
	}
	return asked, nil
}

// predicted is one column's part of a prediction.
type predicted struct {
	// first is where its numbers begin in a row.
	first int
	write func(numbers []float64, d *tabular.Distribution)
}

// addPredicted names column c's part of the answer. The names are shorter if it is the only one.
func (t tableModel) addPredicted(answer *Table, c int, p Prediction, only bool) predicted {
	column, states := t.column(c), t.model.Column(c).States
	first, prefix := len(answer.Names), "p_"+column.Name+"_"
	if only {
		prefix = "p_"
	}
	name := func(spelling *dataset.Column, names ...string) {
		answer.Names = append(answer.Names, names...)
		answer.Spellings = append(answer.Spellings, slices.Repeat([]*dataset.Column{spelling}, len(names))...)
	}
	if isMeasurement(column) {
		var spelling *dataset.Column // a mean is finer than the values that it is the mean of, but a date must be spelt
		if column.IsDate() {
			spelling = &column
		}
		name(spelling, column.Name)
		if p.Interval != nil {
			name(spelling, column.Name+"_low", column.Name+"_high")
		}
		if len(states) == 2 {
			name(nil, prefix+column.Format(states[0].Low), prefix+column.Format(states[1].Low))
		}
		return predicted{first, measurementWriter(t.model.Column(c), p.Interval)}
	}

	likeliest := len(answer.Texts)
	answer.Texts = append(answer.Texts, TextColumn{Key: "labels_" + column.Name, Name: column.Name})
	if only {
		answer.Texts[likeliest].Key = "labels"
	}
	if column.Kind == dataset.Binary {
		name(nil, "p_"+column.Name)
	} else {
		name(nil, prefixed(prefix, column.Categories)...)
	}
	write := func(numbers []float64, d *tabular.Distribution) {
		answer.Texts[likeliest].Cells = append(answer.Texts[likeliest].Cells, column.Format(d.Likeliest()))
		if column.Kind == dataset.Binary {
			numbers[0] = shortened((d.Mean() - column.Offset) / max(column.Scale, 1))
		} else {
			writeProbabilities(numbers, d)
		}
	}
	return predicted{first, write}
}

func writeProbabilities(numbers []float64, d *tabular.Distribution) {
	for k, p := range d.Probabilities {
		numbers[k] = shortened(float64(p))
	}
}

func measurementWriter(column *tabular.Column, interval *float64) func([]float64, *tabular.Distribution) {
	_, deviation := column.Moments()
	const digits = 5 // of the deviation
	decimals := digits - 1 - int(math.Floor(math.Log10(deviation)))
	return func(numbers []float64, d *tabular.Distribution) {
		numbers[0], numbers = rounded(d.Mean(), max(decimals, 0)), numbers[1:]
		if interval != nil {
			numbers[0], numbers[1] = d.Quantile((1-*interval)/2), d.Quantile((1+*interval)/2)
			numbers = numbers[2:]
		}
		if len(column.States) == 2 {
			writeProbabilities(numbers, d)
		}
	}
}

func rounded(value float64, decimals int) float64 {
	scale := math.Pow10(min(decimals, 100))
	return math.Round(value*scale) / scale
}
