package conditional

import (
	"context"
	"math"
	"slices"

	"github.com/pkg/errors"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models"
)

const (
	// mostRegressed bounds the cells of context in a regression. Past it, an even sample of the rows serves.
	mostRegressed = 1 << 24
	// huberLimit is the residual, in standard deviations, past which a frame pulls the trend no harder.
	huberLimit  = 1.5
	huberRounds = 5
)

// FitLinear sets Means, Ridge, Trend, Spread and Whitening from some of the cases' rows. The ridge penalty is chosen by
// generalised cross-validation. Trend is the same regression under Huber's loss, so that glitches do not bend it.
func (m *RBM) FitLinear(ctx context.Context, c *Cases, rows []int) error {
	if len(rows) < 2 {
		return errors.Errorf("%d rows have %d rows before them in their sequence, and training needs at least 2; "+
			"lower the order, or check the sequence column", len(rows), m.Window.Order)
	}
	m.setMeans(c, rows)
	rows = evenSample(rows, mostRegressed/m.ContextSize())
	r, err := newRegression(widened(c.contexts(rows)))
	if err != nil {
		return err
	}
	filled := widened(c.framesOf(c.filled, rows))
	r.choosePenalty(filled)
	fitted := r.fit(filled, m.Ridge)

	clear(m.Trend.Weights.Float32s())
	clear(m.Trend.Bias.Float32s())
	measured := m.measurements()
	if len(measured) == 0 {
		return nil
	}
	frames, robust := widened(c.Frames(rows)), zeroMap(m.ContextSize(), len(c.frameUnits))
	for range huberRounds {
		if err := ctx.Err(); err != nil {
			return errors.WithStack(err)
		}
		targets := winsorised(frames, fitted)
		r.choosePenalty(targets)
		fitted = r.fit(targets, robust)
	}
	for _, unit := range measured {
		for input := range m.ContextSize() {
			rowOf(m.Trend.Weights, input)[unit] = rowOf(robust.Weights, input)[unit]
		}
		m.Trend.Bias.Float32s()[unit] = robust.Bias.Float32s()[unit]
	}
	return m.fitSpread(frames, fitted)
}

func (m *RBM) setMeans(c *Cases, rows []int) {
	chosen := make([]bool, c.filled.Rows)
	for _, row := range rows {
		chosen[row] = true
	}
	copy(m.Means.Float32s(), dense.ColumnMeans(dense.SelectRows(c.Rows, chosen)))
	c.carryForward()
}

func evenSample(rows []int, most int) []int {
	sample := make([]int, min(len(rows), most))
	for i := range sample {
		sample[i] = rows[i*len(rows)/len(sample)]
	}
	return sample
}

func widened(t *tensor.Dense) *mat.Dense {
	wide := mat.NewDense(t.Shape()[0], t.Shape()[1], nil)
	for i, x := range t.Float32s() {
		wide.RawMatrix().Data[i] = float64(x)
	}
	return wide
}

// spreadsOf is each column's root mean square residual, over the cells that are not blank.
func spreadsOf(frames, fitted *mat.Dense) []float64 {
	_, width := frames.Dims()
	spreads := make([]float64, width)
	for unit := range spreads {
		residuals := mat.Col(nil, unit, frames)
		floats.Sub(residuals, mat.Col(nil, unit, fitted))
		residuals = slices.DeleteFunc(residuals, math.IsNaN)
		spreads[unit] = math.Sqrt(floats.Dot(residuals, residuals) / float64(max(len(residuals), 1)))
	}
	return spreads
}

// winsorised moves each cell to within huberLimit of the fit, and each blank onto it. Least squares on
// the result, repeated, minimises Huber's loss.
func winsorised(frames, fitted *mat.Dense) *mat.Dense {
	spreads := spreadsOf(frames, fitted)
	var moved mat.Dense
	moved.Apply(func(row, unit int, x float64) float64 {
		fit, limit := fitted.At(row, unit), huberLimit*spreads[unit]
		if math.IsNaN(x) {
			return fit
		}
		return min(max(x, fit-limit), fit+limit)
	}, frames)
	return &moved
}

// regression is ridge regression on one matrix of inputs X, through the eigenvectors V of XᵀX.
type regression struct {
	centred    *mat.Dense
	inputMeans []float64
	vectors    mat.Dense
	values     []float64
	penalty    float64
}

// newRegression takes over the inputs' memory.
func newRegression(inputs *mat.Dense) (*regression, error) {
	r := &regression{centred: inputs, inputMeans: centre(inputs)}
	var gram mat.Dense
	gram.Mul(inputs.T(), inputs)
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(len(r.inputMeans), gram.RawMatrix().Data), true) {
		return nil, errors.New("the regression on the context failed to converge")
	}
	r.values = eigen.Values(nil)
	for i, value := range r.values {
		r.values[i] = max(value, 0)
	}
	eigen.VectorsTo(&r.vectors)
	return r, nil
}

// centre subtracts each column's mean, and returns the means.
func centre(m *mat.Dense) []float64 {
	rows, cols := m.Dims()
	means := make([]float64, cols)
	for col := range means {
		means[col] = stat.Mean(mat.Col(nil, col, m), nil)
	}
	for row := range rows {
		floats.Sub(m.RawRowView(row), means)
	}
	return means
}

// project returns VᵀXᵀY.
func (r *regression) project(targets *mat.Dense) *mat.Dense {
	var products, projected mat.Dense
	products.Mul(r.centred.T(), targets)
	projected.Mul(r.vectors.T(), &products)
	return &projected
}

// choosePenalty minimises the squared residuals over (1 − degrees of freedom/rows)².
func (r *regression) choosePenalty(targets *mat.Dense) {
	targets = mat.DenseCopyOf(targets)
	centre(targets)
	projected, total := r.project(targets), math.Pow(mat.Norm(targets, 2), 2)
	rows, _ := targets.Dims()
	best := math.Inf(1)
	r.penalty = 0
	for exponent := 3.0; exponent >= -8; exponent -= 0.25 {
		penalty := float64(rows) * math.Pow(10, exponent)
		squares, freedom := total, 1.0
		for i, value := range r.values {
			along := projected.RawRowView(i)
			squares -= floats.Dot(along, along) * (value + 2*penalty) / ((value + penalty) * (value + penalty))
			freedom += value / (value + penalty)
		}
		// Counting each degree of freedom 1.4 times keeps the choice from interpolating when rows are few.
		left := 1 - 1.4*freedom/float64(rows)
		score := squares / (left * left)
		if r.penalty == 0 || left > 0 && score < best {
			r.penalty, best = penalty, score
		}
	}
}

// fit writes the weights and bias that forecast the targets, and returns their forecasts.
func (r *regression) fit(targets *mat.Dense, into *models.Dense) *mat.Dense {
	targets = mat.DenseCopyOf(targets)
	means := centre(targets)
	projected := r.project(targets)
	for i, value := range r.values {
		floats.Scale(1/(value+r.penalty), projected.RawRowView(i))
	}
	var weights, fitted mat.Dense
	weights.Mul(&r.vectors, projected)
	fitted.Mul(r.centred, &weights)
	fitted.Apply(func(_, col int, x float64) float64 { return x + means[col] }, &fitted)

	for input, mean := range r.inputMeans {
		floats.AddScaled(means, -mean, weights.RawRowView(input))
	}
	copy(into.Weights.Float32s(), dense.Narrowed(weights.RawMatrix().Data).Float32s())
	copy(into.Bias.Float32s(), dense.Narrowed(means).Float32s())
	return &fitted
}
