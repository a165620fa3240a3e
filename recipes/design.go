package recipes

import (
	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/workflow"
)

// design returns what the recipe's tables describe.
func (r *Recipe) design() workflow.Design {
	if r.Sequence != nil {
		sequence := *r.Sequence
		sequence.Columns = r.Columns
		return sequence
	}
	return r.Stack
}

// checkTables refuses tables that do not go together.
func (r *Recipe) checkTables() error {
	stacked := len(r.Layers) > 0 || len(r.UpDown) > 0 || r.Joint != nil || r.Below != nil
	if r.Sequence != nil && (stacked || r.Finetune != nil || r.Pretrain != nil) {
		return errors.New("[sequence] is a whole model, so it goes with no other stage and builds on no model")
	}
	return nil
}
