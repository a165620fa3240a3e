package kernel

import "sync"

// Like those of slices.go, these functions allocate nothing, want slices of one length, and may write what they read.

// Linear sets dst = slope·src + offset.
func Linear(dst, src []float32, slope, offset float32) {
	require(len(dst) == len(src), "lengths differ")
	Active().units.linear(dst, src, slope, offset)
}

// Product sets dst = x·y, element by element.
func Product(dst, x, y []float32) {
	require(len(dst) == len(x) && len(dst) == len(y), "lengths differ")
	Active().units.product(dst, x, y)
}

// Quotient sets dst = x/y, element by element.
func Quotient(dst, x, y []float32) {
	require(len(dst) == len(x) && len(dst) == len(y), "lengths differ")
	Active().units.quotient(dst, x, y)
}

// SquareRoot sets dst = √src.
func SquareRoot(dst, src []float32) {
	require(len(dst) == len(src), "lengths differ")
	Active().units.squareRoot(dst, src)
}

// Mix sets dst = share·x + (1 − share)·y.
func Mix(dst, share, x, y []float32) {
	require(len(dst) == len(share) && len(dst) == len(x) && len(dst) == len(y), "lengths differ")
	Active().units.mix(dst, share, x, y)
}

// LogisticBackward sets dst = grad·mean·(1 − mean).
func LogisticBackward(dst, grad, mean []float32) {
	require(len(dst) == len(grad) && len(dst) == len(mean), "lengths differ")
	Active().units.logisticBackward(dst, grad, mean)
}

// Log sets dst = log src, for src from 1e-37 to the largest float32. NaN stays NaN.
func Log(dst, src []float32) {
	require(len(dst) == len(src), "lengths differ")
	Active().units.log(dst, src)
}

// WideSum returns Σ src, added up in float64.
func WideSum(src []float32) float64 { return Active().units.wideSum(src) }

// WideDot returns x·y, multiplied and added up in float64.
func WideDot(x, y []float32) float64 {
	require(len(x) == len(y), "lengths differ")
	return Active().units.wideDot(x, y)
}

// Largest returns the largest element of src, which is not empty. It may overlook NaN.
func Largest(src []float32) float32 {
	const width = 32
	rows := len(src) / width
	if rows < 2 {
		return largestGo(src)
	}
	buffer := Borrow(width)
	defer buffer.Return()
	Active().units.greatest(buffer.Data, src, rows)
	return max(largestGo(buffer.Data), largestGo(src[rows*width-1:]))
}

// Buffer is scratch memory for code that has no worker of its own. A slice on the
// stack would not do, since one passed to a Tier's routine moves to the heap.
type Buffer struct{ Data []float32 }

var buffers = sync.Pool{New: func() any { return new(Buffer) }}

// Borrow returns a buffer of n elements of any value.
func Borrow(n int) *Buffer {
	b := buffers.Get().(*Buffer)
	if cap(b.Data) < n {
		b.Data = Aligned(n)
	}
	b.Data = b.Data[:n]
	return b
}

// Return gives the buffer back.
func (b *Buffer) Return() { buffers.Put(b) }
