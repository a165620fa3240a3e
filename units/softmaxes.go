package units

import "github.com/deepbelief/deepbelief/internal/kernel"

// part is a Group, or a run of Categorical ones that the kernel works on together.
type part interface {
	Mean(mean, input []float32)
	LogPartition(input []float32) float64
	LogBase(state []float32) float64
}

// parts yields each part with its columns. A run lasts only until the next part is yielded.
func (s Side) parts(yield func(part, Span) bool) {
	var span Span
	for len(s) > 0 {
		if !s.beginsWithRun() {
			span = Span{span.To, span.To + sizeOf(s[0])}
			if !yield(s[0], span) {
				return
			}
			s = s[1:]
			continue
		}
		run, count := kernel.BorrowSoftmaxes(), 0
		for _, group := range s {
			width, ok := group.(Categorical)
			if !ok || !run.Add(int(width)) {
				break
			}
			count++
		}
		span = Span{span.To, span.To + run.Size()}
		more := yield(softmaxes{run}, span)
		run.Return()
		if !more {
			return
		}
		s = s[count:]
	}
}

// beginsWithRun reports whether the first groups are enough to be worth joining.
func (s Side) beginsWithRun() bool {
	const shortest = 3
	if len(s) < shortest {
		return false
	}
	for _, group := range s[:shortest] {
		width, ok := group.(Categorical)
		if !ok || width < 1 || width > kernel.MaxSoftmaxWidth {
			return false
		}
	}
	return true
}

// softmaxes is a run of Categorical groups.
type softmaxes struct{ *kernel.Softmaxes }

func (softmaxes) LogBase([]float32) float64 { return 0 }

func (r softmaxes) Sample(state, mean []float32, noise Noise) {
	r.Softmaxes.Sample(state, mean, noise.key, noise.position)
}

func (r softmaxes) Draw(state, input []float32, noise Noise) {
	r.Softmaxes.Draw(state, input, noise.key, noise.position)
}
