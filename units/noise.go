package units

import "github.com/deepbelief/deepbelief/internal/kernel"

// Noise is a sequence of counter-based random numbers: each is a function of a seed, a
// stream, a step and a position, whichever thread asks for it and in whatever order.
// A unit uses the numbers at its own position.
type Noise struct {
	seed, stream, step uint64
	key                kernel.Key
	position           uint32
}

// NewNoise returns the numbers of one step of one stream, from position 0.
func NewNoise(seed, stream, step uint64) Noise {
	return Noise{seed: seed, stream: stream, step: step, key: kernel.NewKey(seed, stream, step)}
}

// Skip moves on by count positions.
func (n Noise) Skip(count int) Noise {
	n.position += uint32(count)
	return n
}

// Again returns independent numbers at the same positions, for units that need more than one.
func (n Noise) Again() Noise {
	return NewNoise(n.seed, n.stream+1<<32, n.step).Skip(int(n.position))
}

// Uniform fills dst with numbers from the open interval (0, 1).
func (n Noise) Uniform(dst []float32) { n.key.Uniform(dst, n.position) }

// Bernoulli sets dst[i] to 1 with probability p[i], and otherwise to 0.
func (n Noise) Bernoulli(dst, p []float32) { n.key.Bernoulli(dst, p, n.position) }

// one returns the uniform number at the current position. It borrows scratch[0], which saves an allocation.
func (n Noise) one(scratch []float32) float32 {
	kept := scratch[0]
	n.Uniform(scratch[:1])
	u := scratch[0]
	scratch[0] = kept
	return u
}

// Normal fills dst with standard normal numbers.
func (n Noise) Normal(dst []float32) { n.key.Normal(dst, n.position) }

// AddNormal adds to each element of dst a normal number with mean 0 and standard deviation sigma.
func (n Noise) AddNormal(dst []float32, sigma float64) {
	normal := kernel.Borrow(len(dst))
	defer normal.Return()
	n.Normal(normal.Data)
	kernel.AddScaled(dst, normal.Data, float32(sigma))
}

// Dropout sets dst[i] to src[i]/keep with probability keep, and otherwise to 0.
func (n Noise) Dropout(dst, src []float32, keep float32) { n.key.Dropout(dst, src, keep, n.position) }
