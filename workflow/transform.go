package workflow

import (
	"context"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/models"
)

// Transformer is a model that can [Model.Transform].
type Transformer interface {
	Transform(ctx context.Context, data Data) (*Table, error)
}

// Transform gives each row's features, in columns h1, h2 and so on: the means of the top hidden layer, or codes.
func (m *Model) Transform(ctx context.Context, data Data) (*Table, error) {
	return askRows(m, data, "give features", func(t Transformer, data Data) (*Table, error) {
		return t.Transform(ctx, data)
	})
}

// Transform implements Transformer for a [models.Transformer].
func (e Encoded) Transform(ctx context.Context, data Data) (*Table, error) {
	transformer, ok := e.Model.(models.Transformer)
	if !ok {
		return nil, unable(e.Model, "give features")
	}
	rows, err := e.rows(ctx, data)
	if err != nil {
		return nil, err
	}
	features, err := transformer.FeaturesContext(ctx, rows)
	if err != nil {
		return nil, err
	}
	return featureTable(features), nil
}

func featureTable(features *tensor.Dense) *Table {
	return &Table{Key: "features", Names: numbered("h", features.Shape()[1]), Values: features}
}
