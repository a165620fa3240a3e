package ops

import (
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/kernel"
)

// Phase is the activity of two connected layers, with one case in each row.
type Phase struct {
	Visible, Hidden *gorgonia.Node
	// HiddenInput, the hidden units' total input, may be nil. It spares a product where those units have parameters.
	HiddenInput *gorgonia.Node
}

// Weighted is a phase and its weight in a sum.
type Weighted struct {
	Phase
	Weight float64
}

// PhaseDifference is ⟨vᵀh⟩ in phase a minus ⟨vᵀh⟩ in phase b, a visible × hidden matrix.
// Each mean is over that phase's own rows. With the data's phase as a and the model's as b
// it is the gradient of the log-likelihood; solvers, which minimise, want them the other way round.
func (e *Engine) PhaseDifference(a, b Phase) (*gorgonia.Node, error) {
	return e.PhaseSum(Weighted{a, 1}, Weighted{b, -1})
}

// PhaseSum is Σ weight·⟨vᵀh⟩ over one or more phases.
func (e *Engine) PhaseSum(phases ...Weighted) (*gorgonia.Node, error) {
	var products []outer
	for _, p := range phases {
		products = append(products, outer{p.Visible, p.Hidden, float32(p.Weight) * perRow(p.Visible)})
	}
	return e.sumOuters("phase statistics", products...)
}

// VisibleSum is Σ weight·⟨v⟩: PhaseSum for the visible bias.
func (e *Engine) VisibleSum(phases ...Weighted) (*gorgonia.Node, error) {
	return e.sumMeans("visible statistics", phases, func(p Phase) *gorgonia.Node { return p.Visible })
}

// HiddenSum is Σ weight·⟨h⟩: PhaseSum for the hidden bias.
func (e *Engine) HiddenSum(phases ...Weighted) (*gorgonia.Node, error) {
	return e.sumMeans("hidden statistics", phases, func(p Phase) *gorgonia.Node { return p.Hidden })
}

func (e *Engine) sumMeans(name string, phases []Weighted, side func(Phase) *gorgonia.Node) (*gorgonia.Node, error) {
	var parts []scaled
	for _, p := range phases {
		parts = append(parts, scaled{side(p.Phase), float32(p.Weight) * perRow(side(p.Phase))})
	}
	return e.sumRows(name, parts...)
}

// Correlation is ⟨xᵀy⟩, the mean over rows of their outer product.
func (e *Engine) Correlation(x, y *gorgonia.Node) (*gorgonia.Node, error) {
	return e.sumOuters("correlation", outer{x, y, perRow(x)})
}

// MeanRow is the mean of the rows of x, as a vector.
func (e *Engine) MeanRow(x *gorgonia.Node) (*gorgonia.Node, error) {
	return e.sumRows("mean row", scaled{x, perRow(x)})
}

// Sparsify adds cost·(target − q) to every row of activity, where q is its mean row. Used as the
// hidden activity of the positive phase, it draws each unit's mean activity toward the target
// through both its weights and its bias.
func (e *Engine) Sparsify(activity *gorgonia.Node, target, cost float64) (*gorgonia.Node, error) {
	s := shapes{op: "sparsify"}
	rows, cols := s.matrix("the activity", activity, anySize, anySize)
	if s.err != nil {
		return nil, s.err
	}
	shift := make([]float32, cols)
	o := op{name: s.op, shape: tensor.Shape{rows, cols}}
	o.run = func(out value, in []value) {
		activity := in[0]
		for c := range shift {
			shift[c] = float32(cost * target)
		}
		kernel.AddRows(shift, activity.Matrix, float32(-cost/float64(rows)))
		copy(out.Data, activity.Data)
		for r := range rows {
			kernel.AddScaled(out.row(r), shift, 1)
		}
	}
	return o.apply(activity)
}

func perRow(x *gorgonia.Node) float32 {
	if x == nil || len(x.Shape()) == 0 {
		return 0
	}
	return 1 / float32(x.Shape()[0])
}

// outer is scale·xᵀy.
type outer struct {
	x, y  *gorgonia.Node
	scale float32
}

// factors is a sum of outer products that is not yet multiplied out.
type factors struct {
	kernel.Outer
	engine   *Engine
	products []outer
	floats   []kernel.Term
	bytes    []kernel.ByteTerm
	deferred bool // a Gradient will multiply it out
	pending  bool // it has not been multiplied out since the last run
}

// pack collects the factors of a result of that size, which come in pairs. Each pair is bytes if it can be.
func (f *factors) pack(in []value, size int) {
	e := f.engine
	f.floats, f.bytes = f.floats[:0], f.bytes[:0]
	for i, p := range f.products {
		x, y := &in[2*i], &in[2*i+1]
		term := kernel.ByteTerm{X: e.bytesOf(x, kernel.Unit), Y: e.bytesOf(y, kernel.Signed), Scale: p.scale}
		if term.X != nil && term.Y != nil {
			f.bytes = append(f.bytes, term)
		} else {
			f.floats = append(f.floats, kernel.Term{X: e.floatsOf(x), Y: e.floatsOf(y), Scale: p.scale})
		}
	}
	machine := e.machine
	if len(f.bytes) == 0 {
		machine = e.floatMachine(size)
	}
	machine.PackOuter(&f.Outer, f.floats, f.bytes...)
}

func (e *Engine) sumOuters(name string, products ...outer) (*gorgonia.Node, error) {
	s := shapes{op: name}
	s.some(len(products))
	rows, cols := anySize, anySize
	var inputs gorgonia.Nodes
	for _, p := range products {
		var cases int
		cases, rows = s.matrix("the visible activity", p.x, anySize, rows)
		_, cols = s.matrix("the hidden activity", p.y, cases, cols)
		inputs = append(inputs, p.x, p.y)
	}
	if s.err != nil {
		return nil, s.err
	}
	o := op{name: name, shape: tensor.Shape{rows, cols}, factors: &factors{engine: e, products: products}}
	o.run = func(out value, in []value) {
		o.factors.pack(in, rows*cols)
		o.factors.pending = o.factors.deferred
		if !o.factors.deferred {
			e.machine.Expand(out.Matrix, &o.factors.Outer)
		}
	}
	return o.apply(inputs...)
}

// scaled is scale·x.
type scaled struct {
	x     *gorgonia.Node
	scale float32
}

func (e *Engine) sumRows(name string, parts ...scaled) (*gorgonia.Node, error) {
	s := shapes{op: name}
	s.some(len(parts))
	rows, cols := 0, anySize
	inputs := make(gorgonia.Nodes, len(parts))
	for i, p := range parts {
		if i > 0 && p.x != nil && p.x.Dims() == 1 {
			s.vector("the row", p.x, cols)
		} else {
			rows, cols = s.matrix("the activity", p.x, anySize, cols)
		}
		inputs[i] = p.x
	}
	if s.err != nil {
		return nil, s.err
	}
	const strip = 128
	bytes := make([]*kernel.Bytes, len(parts))
	o := op{name: name, shape: tensor.Shape{cols}, sumsRows: true}
	o.run = func(out value, in []value) {
		for j := range parts {
			bytes[j] = e.bytesOf(&in[j], kernel.Unit)
		}
		e.eachRow((cols+strip-1)/strip, rows*strip, func(worker, i int) {
			sums := out.Data[i*strip : min(cols, (i+1)*strip)]
			clear(sums)
			for j, p := range parts {
				if bytes[j] != nil {
					e.machine.AddByteRows(worker, sums, bytes[j], i*strip, p.scale)
					continue
				}
				m := in[j].Matrix
				m.Data, m.Cols = m.Data[i*strip:], len(sums)
				kernel.AddRows(sums, m, p.scale)
			}
		})
	}
	return o.apply(inputs...)
}
