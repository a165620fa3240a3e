package trainers

import (
	"math"
	"math/rand/v2"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
	"github.com/deepbelief/deepbelief/ops"
)

// damping slows learning along the first principal components of both sides' activities. On clustered data the
// likelihood is so steep along them that any rate which is stable there leaves all else unlearned. Shrinking the
// activities along them multiplies the centered gradient by a positive definite matrix, so it has the same zeros.
type damping struct {
	// visible and hidden have a row for each component: its direction times its variance. The hidden ones change
	// with the weights, and are followed from step to step.
	visible, hidden *tensor.Dense
	// level is the variance that the visible components are brought down to.
	level float32
}

// hiddenLevel is twice the most that one binary unit can vary.
const hiddenLevel = 0.5

// newDamping brings up to count components of the visible states down to the variance of the last.
func newDamping(s *Stage, states *tensor.Dense, count, hidden int) *damping {
	const leastTimesUsual, mostHidden = 4, 8 // a component under four times the usual variance needs no damping
	centred := dense.Centred(dense.View(states), dense.ColumnMeans(states))
	d := &damping{visible: dense.New(count, states.Shape()[1]), hidden: s.Carry(min(count, mostHidden, hidden), hidden)}
	for _, row := range centred {
		d.level += leastTimesUsual * kernel.Dot(row, row) / float32(states.Size())
	}
	for k, c := range dense.PrincipalComponents(centred, count) {
		kernel.Scale(dense.Row(dense.View(d.visible), k), c.Direction, float32(c.Variance))
		if k == count-1 {
			d.level = max(d.level, float32(c.Variance))
		}
	}
	random := rand.New(rand.NewPCG(s.seed, 0))
	for i := range d.hidden.Float32s() {
		d.hidden.Float32s()[i] = 1e-3 * float32(random.NormFloat64())
	}
	return d
}

// apply shrinks each phase's activities toward the means. data is the positive phase.
func (d *damping) apply(b *graph.Builder, means, data ops.Phase, phases []ops.Weighted) {
	visible, hidden := b.Parameter("visible components", d.visible), b.Parameter("hidden components", d.hidden)
	follow := ops.Custom{Name: "follow components", Shape: d.hidden.Shape(), Forward: followComponents}
	b.Carry(hidden, b.Keep(b.Ops.Apply(follow, data.Hidden, means.Hidden, hidden)))
	for i, phase := range phases {
		phases[i].Visible = damp(b, phase.Visible, means.Visible, visible, d.level)
		phases[i].Hidden = damp(b, phase.Hidden, means.Hidden, hidden, hiddenLevel)
	}
}

// damp shrinks the rows' distance from the means along each component, by the level over its variance.
func damp(b *graph.Builder, rows, means, components *gorgonia.Node, level float32) *gorgonia.Node {
	count, width := ops.ShapeOf(rows)
	forward := func(call *ops.Call) error {
		rows, means, components := call.In[0], call.In[1].Float32s, call.In[2]
		cuts := make([]float32, components.Rows)
		for k := range cuts {
			variance := length(components.Row(k))
			if variance > level {
				cuts[k] = (1 - level/variance) / (variance * variance)
			}
		}
		call.Parallel(count, width*len(cuts), func(_ ops.Worker, r int) {
			damped := call.Out.Row(r)
			copy(damped, rows.Row(r))
			kernel.AddScaled(damped, means, -1)
			for k, cut := range cuts {
				if cut > 0 {
					kernel.AddScaled(damped, components.Row(k), -cut*kernel.Dot(damped, components.Row(k)))
				}
			}
			kernel.AddScaled(damped, means, 1)
		})
		return nil
	}
	return b.Keep(b.Ops.Apply(ops.Custom{Name: "damp", Shape: tensor.Shape{count, width}, Forward: forward}, rows, means, components))
}

// followComponents moves each component a little toward its direction times the batch's covariance, and keeps it
// at right angles to the earlier ones. That is a running power iteration.
func followComponents(call *ops.Call) error {
	const sliding, tiny = 0.1, 1e-12
	rows, means, components := call.In[0], call.In[1].Float32s, call.In[2]
	centred := dense.Centred(kernel.Dense(rows.Float32s, rows.Rows, rows.Cols), means)
	for k := range components.Rows {
		old, next := components.Row(k), call.Out.Row(k)
		kernel.Scale(next, old, 1-sliding)
		share := sliding / (float32(rows.Rows) * (length(old) + tiny))
		for _, row := range centred {
			kernel.AddScaled(next, row, share*kernel.Dot(row, old))
		}
		for j := range k {
			earlier := call.Out.Row(j)
			kernel.AddScaled(next, earlier, -kernel.Dot(next, earlier)/(kernel.Dot(earlier, earlier)+tiny*tiny))
		}
	}
	return nil
}

func length(vector []float32) float32 { return float32(math.Sqrt(dense.Dot(vector, vector))) }
