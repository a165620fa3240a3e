package kernel

// These functions run on the calling goroutine and do not allocate. dst and src have the same
// length, and may be the same slice. NaN stays NaN.

// Sigmoid sets dst = 1/(1+exp(−src)), with src clamped to ±30.
func Sigmoid(dst, src []float32) { Active().sigmoid.slice(dst, src, 0) }

// Softplus sets dst = log(1+exp(src)). It does not overflow, and is never below about 1e-30.
func Softplus(dst, src []float32) { Active().softplus.slice(dst, src, 0) }

// SoftplusSum returns Σ log(1+exp(src)), added up in float64.
func SoftplusSum(src []float32) float64 { return Active().softplusSum(src) }

// Exp sets dst = exp(src). Results below about 1e-30 become 0.
func Exp(dst, src []float32) { Active().exp.slice(dst, src, 0) }

// Scale sets dst = s·src.
func Scale(dst, src []float32, s float32) { Active().scale.slice(dst, src, s) }

// AddScaled adds s·src to dst.
func AddScaled(dst, src []float32, s float32) { Active().addScaled.slice(dst, src, s) }

// Dot returns x·y. Its rounding depends on the tier.
func Dot(x, y []float32) float32 {
	require(len(x) == len(y), "lengths differ")
	return float32(Active().dot(x, y))
}

// AddRows adds s times the sum of m's rows to dst.
func AddRows(dst []float32, m Matrix, s float32) {
	m.mustBe(m.Rows, len(dst))
	Active().addRows(dst, m.Data, m.Rows, m.Stride, s)
}

func (f mapping) slice(dst, src []float32, s float32) {
	require(len(dst) == len(src), "lengths differ")
	f(dst, src, 1, len(src), 0, 0, s)
}

// Greatest sets each element of dst to the largest in its column of src, which has one or more rows as long as dst.
func Greatest(dst, src []float32) {
	require(len(dst) > 0 && len(src) >= len(dst) && len(src)%len(dst) == 0, "src is not whole rows")
	Active().units.greatest(dst, src, len(src)/len(dst))
}
