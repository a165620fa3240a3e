package ops

import (
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// anySize matches an axis of any length.
const anySize = -1

// shapes checks an op's inputs, and keeps the first fault.
type shapes struct {
	op  string
	err error
}

// matrix wants a float32 matrix of the given size, and returns its size.
func (s *shapes) matrix(role string, n *gorgonia.Node, rows, cols int) (int, int) {
	if !s.want(role, n, tensor.Float32, rows, cols) {
		return 0, 0
	}
	return n.Shape()[0], n.Shape()[1]
}

// vector wants a float32 vector of the given length.
func (s *shapes) vector(role string, n *gorgonia.Node, length int) {
	s.want(role, n, tensor.Float32, length)
}

// bias wants a vector for all rows, or a matrix with a row for each.
func (s *shapes) bias(role string, n *gorgonia.Node, rows, cols int) {
	if n != nil && len(n.Shape()) == 2 {
		s.matrix(role, n, rows, cols)
	} else {
		s.vector(role, n, cols)
	}
}

// floats wants a float32 or float64 node of any shape.
func (s *shapes) floats(role string, n *gorgonia.Node) {
	if n == nil {
		s.fail("%s is nil", role)
	} else if !isFloat(n.Dtype()) {
		s.fail("%s holds %v; it must hold float32 or float64", role, n.Dtype())
	}
}

func (s *shapes) random(r *Random) {
	if r == nil {
		s.fail("the source of random numbers is nil")
	}
}

// perRow wants a column with a number for each row, or with one for all.
func (s *shapes) perRow(role string, n *gorgonia.Node, rows int) {
	got, _ := s.matrix(role, n, anySize, 1)
	if got != 1 {
		s.matrix(role, n, rows, 1)
	}
}

func (s *shapes) some(terms int) {
	if terms == 0 {
		s.fail("there is nothing to sum")
	}
}

func (s *shapes) want(role string, n *gorgonia.Node, dtype tensor.Dtype, sizes ...int) bool {
	switch {
	case s.err != nil:
	case n == nil:
		s.fail("%s is nil", role)
	case n.Dtype() != dtype && n.Dtype() != tensor.Float64: // a float64 input can be read as either
		s.fail("%s holds %v; it must hold %v", role, n.Dtype(), dtype)
	case len(n.Shape()) != len(sizes):
		s.fail("%s has shape %v; it must have %d axes", role, n.Shape(), len(sizes))
	default:
		for axis, size := range sizes {
			got := n.Shape()[axis]
			if got < 1 || size != anySize && got != size {
				s.fail("%s has shape %v; axis %d must have length %d", role, n.Shape(), axis, max(size, 1))
			}
		}
	}
	return s.err == nil
}

func (s *shapes) fail(format string, args ...any) {
	if s.err == nil {
		s.err = errors.Wrap(errors.Errorf(format, args...), s.op)
	}
}

// nodes collects the results of several ops, and keeps the first error.
type nodes struct{ err error }

func (n *nodes) keep(node *gorgonia.Node, err error) *gorgonia.Node {
	if n.err == nil {
		n.err = err
	}
	return node
}
