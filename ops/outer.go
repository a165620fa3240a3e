package ops

import (
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/kernel"
)

// outer is scale·xᵀy. x and y are matrices with a row for each case, or both vectors.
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
	vectors  kernel.Term // the pairs of vectors, as the rows of one term
	deferred bool        // a Gradient will multiply it out
	pending  bool        // it has not been multiplied out since the last run
}

// pack collects the factors of a rows × cols result, which come in pairs. Each pair is bytes if it can be.
func (f *factors) pack(in []value, rows, cols int) {
	e := f.engine
	f.floats, f.bytes = f.floats[:0], f.bytes[:0]
	f.vectors = kernel.Term{X: emptied(f.vectors.X), Y: emptied(f.vectors.Y), Scale: 1}
	for i, p := range f.products {
		x, y := &in[2*i], &in[2*i+1]
		if p.x.Dims() == 1 {
			appendRow(&f.vectors.X, x.Data, 1)
			appendRow(&f.vectors.Y, y.Data, p.scale)
			continue
		}
		term := kernel.ByteTerm{X: e.bytesOf(x, kernel.Unit), Y: e.bytesOf(y, kernel.Signed), Scale: p.scale}
		if term.X != nil && term.Y != nil {
			f.bytes = append(f.bytes, term)
		} else {
			f.floats = append(f.floats, kernel.Term{X: e.floatsOf(x), Y: e.floatsOf(y), Scale: p.scale})
		}
	}
	// The floats share one precision. It is bfloat16 if they are all that there is, and any is dense.
	machine := e.machine
	for _, term := range f.floats {
		if len(f.bytes) == 0 && machine == e.machine {
			machine = e.floatMachine(term.X, rows, cols)
		}
	}
	if f.vectors.X.Rows > 0 {
		f.floats = append(f.floats, f.vectors)
	}
	machine.PackOuter(&f.Outer, f.floats, f.bytes...)
}

func emptied(m kernel.Matrix) kernel.Matrix { return kernel.Matrix{Data: m.Data[:0]} }

func appendRow(m *kernel.Matrix, row []float32, scale float32) {
	*m = kernel.Dense(append(m.Data, row...), m.Rows+1, len(row))
	added := m.Data[len(m.Data)-len(row):]
	kernel.Scale(added, added, scale)
}

func (e *Engine) sumOuters(name string, products ...outer) (*gorgonia.Node, error) {
	s := shapes{op: name}
	s.some(len(products))
	rows, cols := anySize, anySize
	for i, p := range products {
		if i > 0 && p.x != nil && p.x.Dims() == 1 {
			s.vector("the visible activity", p.x, rows)
			s.vector("the hidden activity", p.y, cols)
			continue
		}
		var cases int
		cases, rows = s.matrix("the visible activity", p.x, anySize, rows)
		_, cols = s.matrix("the hidden activity", p.y, cases, cols)
	}
	if s.err != nil {
		return nil, s.err
	}
	if e.reduces(rows * cols) {
		var err error
		products, err = e.separateShifts(products)
		if err != nil {
			return nil, err
		}
	}
	var inputs gorgonia.Nodes
	for _, p := range products {
		inputs = append(inputs, p.x, p.y)
	}
	o := op{name: name, shape: tensor.Shape{rows, cols}, factors: &factors{engine: e, products: products}}
	o.run = func(out value, in []value) {
		o.factors.pack(in, rows, cols)
		o.factors.pending = o.factors.deferred
		if !o.factors.deferred {
			e.machine.Expand(out.Matrix, &o.factors.Outer)
		}
	}
	return o.apply(inputs...)
}
