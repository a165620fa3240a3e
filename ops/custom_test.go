package ops_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/oracle"
	"github.com/deepbelief/deepbelief/ops"
)

// squaredLength is Σ x² for each row, as a float64. Its gradient, 2·x·grad, is a second custom op.
func squaredLength(engine *ops.Engine, x *gorgonia.Node) (*gorgonia.Node, error) {
	rows, cols := ops.ShapeOf(x)
	slope := ops.Custom{Name: "squared length gradient", Shape: tensor.Shape{rows, cols}}
	slope.Forward = func(call *ops.Call) error {
		x, grad := call.In[0], call.In[1]
		for i, element := range x.Float32s {
			call.Out.Float32s[i] = 2 * element * grad.Float32s[i/cols]
		}
		return nil
	}

	length := ops.Custom{Name: "squared length", Shape: tensor.Shape{rows}, Float64: true}
	length.Forward = func(call *ops.Call) error {
		x := call.In[0]
		call.Parallel(rows, cols, func(_ ops.Worker, r int) {
			var sum float64
			for _, element := range x.Row(r) {
				sum += float64(element * element)
			}
			call.Out.Float64s[r] = sum
		})
		return nil
	}
	length.Gradient = func(inputs gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
		inputGrad, err := engine.Apply(slope, inputs[0], grad)
		return gorgonia.Nodes{inputGrad}, err
	}
	return engine.Apply(length, x)
}

func ExampleEngine_Apply() {
	g := gorgonia.NewGraph()
	b := graph.On(g, 1)
	x := b.Parameter("x", tensor.New(tensor.WithShape(2, 2), tensor.WithBacking([]float32{3, 4, 1, 0})))
	lengths := gorgonia.Must(squaredLength(b.Ops, x))
	gradients, err := gorgonia.Grad(gorgonia.Must(gorgonia.Sum(lengths)), x)
	if err != nil {
		panic(err)
	}
	if err := gorgonia.NewTapeMachine(g).RunAll(); err != nil {
		panic(err)
	}
	fmt.Println(lengths.Value().Data(), gradients[0].Value().Data())
	// Output: [25 1] [6 8 2 0]
}

func TestCustomNoiseDoesNotDependOnThreads(t *testing.T) {
	const rows, cols = 64, 500
	draws := func(threads int) (first, second []float32) {
		engine := oracle.Must(ops.NewEngine(ops.Config{Threads: threads}))
		program := graph.NewProgram(engine, 1, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
			uniform := ops.Custom{Name: "uniform", Shape: tensor.Shape{rows, cols}, Random: b.Random, Scratch: cols}
			uniform.Forward = func(call *ops.Call) error {
				call.Parallel(rows, cols, func(worker ops.Worker, r int) {
					call.Noise(r, cols).Uniform(worker.Scratch)
					copy(call.Out.Row(r), worker.Scratch)
				})
				return nil
			}
			return gorgonia.Nodes{b.Keep(b.Ops.Apply(uniform, in[0]))}
		})
		first = slices.Clone(oracle.Must(program.Run(dense.New(1)))[0].Float32s())
		return first, oracle.Must(program.Run(dense.New(1)))[0].Float32s()
	}
	first, second := draws(1)
	again, _ := draws(3)
	oracle.Near(t, "three threads", again, first, 0)
	if slices.Equal(first, second) || slices.Equal(first[:cols], first[cols:2*cols]) {
		t.Error("two steps or two rows got the same numbers")
	}
}

func TestCustomFaultsAreErrors(t *testing.T) {
	run := func(forward func(*ops.Call) error) error {
		_, err := compute(func(b *graph.Builder, in gorgonia.Nodes) (*gorgonia.Node, error) {
			return b.Ops.Apply(ops.Custom{Name: "mine", Shape: tensor.Shape{2}, Forward: forward}, in[0])
		}, dense.New(2, 3))
		return err
	}
	oracle.Fails(t, run(nil), "Forward is nil")
	oracle.Fails(t, run(func(*ops.Call) error { return errors.New("refused") }), "mine: refused")
	oracle.Fails(t, run(func(call *ops.Call) error {
		call.Noise(0, 1).Uniform(call.Out.Float32s)
		return nil
	}), "Random is nil")
	oracle.Fails(t, run(func(call *ops.Call) error {
		call.Parallel(8, 1<<20, func(_ ops.Worker, task int) { call.Out.Float32s[task] = 1 })
		return nil
	}), "out of range")
}
