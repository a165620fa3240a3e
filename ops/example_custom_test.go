package ops_test

import (
	"fmt"
	"log"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/ops"
)

func ExampleCustom() {
	g := gorgonia.NewGraph()
	b := graph.On(g, 1)
	x := b.Parameter("x", tensor.New(tensor.WithShape(2, 2), tensor.WithBacking([]float32{3, 0.5, 1, -2})))

	rows, cols := ops.ShapeOf(x)
	clip := ops.Custom{Name: "clip", Shape: tensor.Shape{rows, cols}}
	clip.Forward = func(call *ops.Call) error {
		call.Parallel(rows, cols, func(_ ops.Worker, r int) {
			for c, value := range call.In[0].Row(r) {
				call.Out.Row(r)[c] = min(value, 1)
			}
		})
		return nil
	}
	clipped := b.Keep(b.Ops.Apply(clip, x))

	if err := gorgonia.NewTapeMachine(g).RunAll(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(clipped.Value().(*tensor.Dense).Float32s())
	// Output: [1 0.5 1 -2]
}
