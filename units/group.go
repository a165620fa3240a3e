package units

// Group is a run of adjacent units of one kind. Its methods are called from several
// goroutines at once, and must allow the slice they write to be the slice they read.
//
// A group must also be a [Drawer] or a [MeanSampler].
type Group interface {
	// Spec names the group in a model file, and gives its size.
	Spec() Spec
	// Mean writes E[s | input].
	Mean(mean, input []float32)
	// LogPartition is log Σₛ exp(LogBase(s) + s·input).
	LogPartition(input []float32) float64
	// LogBase is the part of a state's log weight that no input changes.
	LogBase(state []float32) float64
	// Bias writes a finite input under which the group has about the given mean.
	Bias(bias, mean []float32)
	// Check returns the first unit whose value is out of range, with the reason.
	Check(state []float32) (unit int, err error)
}

// Drawer is a Group that samples from its input. If it has a Sample method as well, as it may
// by embedding another group, that is never called.
type Drawer interface {
	// Draw writes a sample of p(s | input).
	Draw(state, input []float32, noise Noise)
}

// MeanSampler is a Group whose mean determines its distribution, so that a chain
// that needs both the mean and a sample can take one from the other.
type MeanSampler interface {
	// Sample draws a state from the distribution that has the given mean.
	Sample(state, mean []float32, noise Noise)
}

// Differentiable is a Group that backpropagation can pass through.
type Differentiable interface {
	// Backward writes the gradient with respect to the input, given that with respect to the mean.
	Backward(inputGrad, meanGrad, mean []float32)
}

// Varying is a Group of independent units that know their variance, which is the slope of their mean.
// Backpropagation can pass through it, even where the mean does not tell what Backward would need.
type Varying interface {
	// Variance writes Var[s | input].
	Variance(variance, input []float32)
}

// Sloped is a Group that knows the slope of its LogBase. For any other, [Side.BaseSlope] takes differences.
type Sloped interface {
	// BaseSlope writes ∂LogBase/∂state.
	BaseSlope(slope, state []float32)
}

// Heatable is a Group whose LogBase is not constant, and so changes with temperature.
type Heatable interface {
	// Heated returns the group with LogBase divided by the temperature. It shares any learned parameters.
	Heated(temperature float64) Group
}

// Discrete is a Group made of independent variables that each have a few states.
type Discrete interface {
	// Variable describes them: each spans this many units, and is in one of these states.
	Variable() (span int, states []State)
}

// State is a state of a variable: one of its units has a value, and the others are 0.
type State struct {
	Unit  int
	Value float32
}
