package workflow

import "context"

// Continuer is a model that can [Model.Continue].
type Continuer interface {
	Continue(ctx context.Context, data Data, s Sampling) (*Table, error)
}

// Continue samples the next s.Count rows of each sequence in the data.
func (m *Model) Continue(ctx context.Context, data Data, s Sampling) (*Table, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	return ask(m, "continue a sequence", func(c Continuer) (*Table, error) { return c.Continue(ctx, data, s) })
}
