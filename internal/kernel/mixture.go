package kernel

import "math"

// Logistics holds the probabilities of binary units, from which a change in the sum of their softplus
// follows with one multiply-add and one multiplication a unit:
//
//	Σ softplus(x + w) − softplus(x) = log Π (1 − σ(x) + σ(x)·exp(w)).
type Logistics struct{ on, off []float32 }

// NewLogistics returns room for n units.
func NewLogistics(n int) Logistics {
	l := Logistics{on: Aligned(wholeTiles(n)), off: Aligned(wholeTiles(n))}
	// The padding's factors are 1, so it adds nothing in either direction.
	for i := n; i < len(l.off); i++ {
		l.off[i] = 1
	}
	return l
}

// Set takes the units' inputs x.
func (l Logistics) Set(x []float32) {
	on, off := l.on[:len(x)], l.off[:len(x)]
	Sigmoid(on, x)
	Scale(off, x, -1)
	Sigmoid(off, off)
}

// Shift is a change w in the inputs, held as exp(w).
type Shift struct {
	factors []float32
	sum     float64 // Σ w
	run     int     // how many factors can be multiplied without overflow
}

// Set makes the shift scale·w. It reports false if some element is too large, and the shift is then unusable.
func (s *Shift) Set(w []float32, scale float32) bool {
	// Past largestShift the clamp in Sigmoid would show.
	const largestShift, largestLog = 12, 80
	if len(s.factors) != wholeTiles(len(w)) {
		s.factors = Aligned(wholeTiles(len(w)))
	}
	clear(s.factors[len(w):])
	shift := s.factors[:len(w)]
	Scale(shift, w, -scale)
	reach := Largest(shift)
	Scale(shift, w, scale)
	reach = max(reach, Largest(shift), 0.1)
	s.sum = WideSum(shift)
	if reach > largestShift || math.IsNaN(s.sum) {
		return false
	}
	s.run = int(largestLog / reach)
	Exp(s.factors, s.factors)
	return true
}

// Raised is Σ softplus(x + w) − softplus(x).
func (l Logistics) Raised(s *Shift) float64 { return s.logMixture(l.on, l.off) }

// Lowered is Σ softplus(x − w) − softplus(x).
func (l Logistics) Lowered(s *Shift) float64 { return s.logMixture(l.off, l.on) - s.sum }

func (s *Shift) logMixture(p, q []float32) (sum float64) {
	require(len(p) == len(s.factors), "lengths differ")
	routines := Active().units
	for from := 0; from < len(p); from += s.run * tile {
		sum += routines.logMixture(p[from:], q[from:], s.factors[from:], min(s.run, (len(p)-from)/tile))
	}
	return sum
}
