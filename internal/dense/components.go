package dense

import (
	"math"
	"math/rand/v2"

	"github.com/deepbelief/deepbelief/internal/kernel"
)

// Component is a direction of unit length, and the variance of some rows along it.
type Component struct {
	Direction []float32
	Variance  float64
}

// Project returns each row's place along a direction.
func Project(rows [][]float32, direction []float32) []float64 {
	places := make([]float64, len(rows))
	for r, row := range rows {
		places[r] = float64(kernel.Dot(row, direction))
	}
	return places
}

// PrincipalComponents finds the first few of rows whose mean is zero. It uses power iteration, which unlike a full
// decomposition is quick on wide rows. It stops early if the rows have no more.
func PrincipalComponents(rows [][]float32, count int) (found []Component) {
	const iterations, negligible = 20, 1e-4
	random := rand.New(rand.NewPCG(1, 1))
	for range count {
		c := Component{Direction: make([]float32, len(rows[0]))}
		for i := range c.Direction {
			c.Direction[i] = float32(random.NormFloat64())
		}
		for range iterations {
			c.iterate(rows, found)
		}
		if c.Variance == 0 || found != nil && c.Variance < negligible*found[0].Variance {
			break
		}
		found = append(found, c)
	}
	return found
}

// iterate multiplies the direction by the rows' covariance, and takes the earlier components out of it.
func (c *Component) iterate(rows [][]float32, earlier []Component) {
	places := Project(rows, c.Direction)
	clear(c.Direction)
	for r, row := range rows {
		kernel.AddScaled(c.Direction, row, float32(places[r])/float32(len(rows)))
	}
	for _, other := range earlier {
		kernel.AddScaled(c.Direction, other.Direction, -kernel.Dot(c.Direction, other.Direction))
	}
	c.Variance = math.Sqrt(Dot(c.Direction, c.Direction))
	if c.Variance > 0 {
		kernel.Scale(c.Direction, c.Direction, float32(1/c.Variance))
	}
}

// Centred returns a copy of each of a matrix's rows, less those means.
func Centred(matrix kernel.Matrix, means []float32) [][]float32 {
	rows := make([][]float32, matrix.Rows)
	for r := range rows {
		rows[r] = append(rows[r], Row(matrix, r)...)
		kernel.AddScaled(rows[r], means, -1)
	}
	return rows
}
