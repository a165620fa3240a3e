package workflow

import (
	"context"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/trainers"
)

// Finetune is the design that turns a model into a feed-forward net, and trains that by backpropagation.
// If the label was one of the model's columns, it stops being an input.
type Finetune struct {
	// From is an RBM or a DBN to start from, or a net of the same task to go on with. It stays as it is.
	From *Model      `toml:"-" kong:"-"`
	Task models.Task `toml:"task" arg:"" help:"classifier, regressor or autoencoder."`
	Backprop
}

// Finetuner is a model that a [Finetune] can start from.
type Finetuner interface {
	Finetune(ctx context.Context, data Data, f Finetune) (*Plan, error)
}

// Check implements Design.
func (f Finetune) Check() error {
	if f.From == nil {
		return errors.New("fine-tuning needs a model to start from")
	}
	return f.checkSettings()
}

func (f Finetune) checkSettings() error {
	known := f.Task == models.Classifier || f.Task == models.Regressor || f.Task == models.Autoencoder
	if err := require(known, "task", f.Task, "classifier, regressor or autoencoder"); err != nil {
		return err
	}
	return f.settings(f.Task, 1).Validate()
}

// Inputs names the file of the model to start from.
func (f Finetune) Inputs() []string { return []string{f.From.path} }

// Plan implements Design.
func (f Finetune) Plan(ctx context.Context, data Data) (*Plan, error) {
	return ask(f.From, f.ability(), func(start Finetuner) (*Plan, error) { return start.Finetune(ctx, data, f) })
}

func (f Finetune) ability() string { return "become a " + string(f.Task) }

func (f Finetune) plan(net *models.Network, data trainers.Data, schema *dataset.Schema) *Plan {
	net.Schema = schema // so that training reports errors in the label's own units
	settings := f.settings(f.Task, data.Rows.Shape()[0])
	train := func(ctx context.Context, t *trainers.Trainer) (models.Model, error) {
		return net, t.Backprop(ctx, net, data, settings)
	}
	return &Plan{Schema: schema, Train: train}
}

// Finetune implements Finetuner for a [models.Stacked].
func (e Encoded) Finetune(ctx context.Context, data Data, f Finetune) (*Plan, error) {
	dbn, err := e.beliefNet(f.ability())
	if err != nil {
		return nil, err
	}
	table, options, err := data.For(e.Schema).Table(ctx)
	if err != nil {
		return nil, err
	}
	schema := e.Schema
	labelWas := -1 // the model's column that becomes the label
	options.LabelKind = labelKind(f.Task)
	if options.LabelKind != "" {
		schema, labelWas, err = schema.Relabel(table, options)
		if err != nil {
			return nil, err
		}
	}
	net, err := newNetwork(dbn, f.Task, schema)
	if err != nil {
		return nil, err
	}
	if labelWas >= 0 {
		if err := net.DropInputs(models.SpanOf(e.Schema, labelWas)); err != nil {
			return nil, err
		}
	}
	encoded, err := encode(schema, table, options)
	if err != nil {
		return nil, err
	}
	return f.plan(net, encoded, schema), nil
}

func newNetwork(dbn *models.DBN, task models.Task, schema *dataset.Schema) (*models.Network, error) {
	switch task {
	case models.Classifier:
		return models.NewClassifier(dbn, schema.Label.ClassCount())
	case models.Regressor:
		return models.NewRegressor(dbn, 1)
	}
	return models.NewAutoencoder(dbn)
}

// labelKind is how a task reads its labels. It is empty for a task that has none.
func labelKind(task models.Task) dataset.Kind {
	return map[models.Task]dataset.Kind{models.Classifier: dataset.Categorical, models.Regressor: dataset.Gaussian}[task]
}
