package models

import (
	"context"

	"gorgonia.org/tensor"
)

// What a model can answer is found by asking for one of these interfaces, never by its kind. Each takes
// rows of unit values without the label, where NaN marks a blank. Package workflow puts the same
// questions in a file's own terms to any model that has the method and a schema.

// Completer infers blanks.
type Completer interface {
	// Complete returns a copy of the rows with each blank replaced by its mean given the rest of its row.
	// A model with classes also takes rows that end in the label's units, and infers those.
	Complete(ctx context.Context, rows *tensor.Dense) (*tensor.Dense, error)
}

// Sampler generates new rows.
type Sampler interface {
	Generate(ctx context.Context, g Generation) (*tensor.Dense, error)
}

// Scorer gives each row's free energy, which is higher for a stranger row.
type Scorer interface {
	ScoreContext(ctx context.Context, rows *tensor.Dense) ([]float64, error)
}

// Labeller tells classes apart. It is asked only of a model for which [Classes] is above 0.
type Labeller interface {
	ClassifyContext(ctx context.Context, rows *tensor.Dense) (*Prediction, error)
}

// Transformer gives each row's features.
type Transformer interface {
	FeaturesContext(ctx context.Context, rows *tensor.Dense) (*tensor.Dense, error)
}

// Reconstructor gives the squared distance of each row from the model's reconstruction of it.
type Reconstructor interface {
	ReconstructionErrorContext(ctx context.Context, rows *tensor.Dense) ([]float64, error)
}

// Stacked is a model that is also a deep belief net. It has a likelihood and diagnostics, and
// can be fine-tuned or built on.
type Stacked interface {
	// AsDBN returns a net that shares the model's parameters.
	AsDBN() *DBN
}

// AsDBN implements Stacked.
func (d *DBN) AsDBN() *DBN { return d }
