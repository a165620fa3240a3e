package workflow

import "context"

// Coupler is a model that has [Model.Couplings].
type Coupler interface {
	Couplings(ctx context.Context) (*Table, error)
}

// Couplings gives a square table of how strongly each two columns are tied. A label comes last.
func (m *Model) Couplings(ctx context.Context) (*Table, error) {
	return ask(m, "give couplings", func(c Coupler) (*Table, error) { return c.Couplings(ctx) })
}
