package trainers

import (
	"cmp"
	"context"

	"github.com/deepbelief/deepbelief/models"
)

// RBM trains an RBM. An RBM with classes needs the data's labels; others ignore them.
// If the visible biases are all zero, as a new RBM's are, they start from the data's means.
//
// A second call for the same RBM goes on with the chains and momentum of the first.
func (t *Trainer) RBM(ctx context.Context, rbm *models.RBM, data Data, c CD) error {
	stack := rbm.AsDBN()
	err := t.top(ctx, "rbm", stack, data, c)
	rbm.Training = stack.Training
	return err
}

// Top trains the top RBM of a deep belief net on the means that the layers below give it, and leaves those as they are.
func (t *Trainer) Top(ctx context.Context, dbn *models.DBN, data Data, c CD) error {
	return t.top(ctx, "top", dbn, data, c)
}

func (t *Trainer) top(ctx context.Context, name string, stack *models.DBN, data Data, c CD) error {
	if err := cmp.Or(c.Validate(), stack.Validate()); err != nil {
		return err
	}
	source, err := data.Source(stack.Inputs(), stack.Top.Classes)
	if err != nil {
		return err
	}
	return t.Run(ctx, stack, source, Named(name, c))
}
