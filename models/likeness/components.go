package likeness

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
)

func (c *Comparison) compareComponents(genuine, sampled *tensor.Dense) {
	// The largest of four distances by chance has about this median, times √(2/rows).
	const components, byChance = 4, 1.12
	c.ChanceDistance = byChance * math.Sqrt(2/float64(c.rows))
	// Rows are more spread along their own components than any others would be, the more so the wider they are.
	// So the components are those of both sets together.
	both := dense.Wrap(slices.Concat(genuine.Float32s(), sampled.Float32s()), 2*c.rows, genuine.Shape()[1])
	rows := dense.Centred(dense.View(both), dense.ColumnMeans(both))
	for _, component := range dense.PrincipalComponents(rows, components) {
		places := dense.Project(rows, component.Direction)
		along := Pair{Real: places[:c.rows], Sampled: places[c.rows:]}
		c.Components = append(c.Components, along)
		first, second := slices.Sorted(slices.Values(along.Real)), slices.Sorted(slices.Values(along.Sampled))
		c.ComponentDistance = max(c.ComponentDistance, stat.KolmogorovSmirnov(first, nil, second, nil))
	}
}
