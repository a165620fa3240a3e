package ops_test

import (
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/oracle"
	"github.com/deepbelief/deepbelief/ops"
)

func TestAProductTakesOverItsMeanOnlyIfNothingElseReadsIt(t *testing.T) {
	x, weights := oracle.Normal(1, 1, 20, 5), oracle.Normal(2, 1, 5, 4)
	expected := func(m ops.Map) []float32 {
		return oracle.Must(compute(func(b *graph.Builder, in gorgonia.Nodes) (*gorgonia.Node, error) {
			m.Weights = in[1]
			return b.Ops.Affine(in[0], m)
		}, x, weights)).Float32s()
	}
	for _, reader := range []string{"none", "unwanted", "output", "op", "Read"} {
		var input *gorgonia.Node
		var seen gorgonia.Value
		program := oracle.Must(graph.NewFrozenProgram(1, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
			input = b.Keep(b.Ops.Affine(in[0], ops.Map{Weights: in[1]}))
			outputs := gorgonia.Nodes{b.Keep(b.Ops.Mean(input, mixed))}
			switch reader {
			case "unwanted":
				b.Keep(b.Ops.Scale(input, 1))
			case "output":
				outputs = append(outputs, input)
			case "op":
				outputs = append(outputs, b.Keep(b.Ops.Scale(input, 1)))
			case "Read":
				gorgonia.Read(input, &seen)
			}
			return outputs
		}))
		out := oracle.Must(program.Run(x, weights))
		oracle.Near(t, reader+": mean", out[0].Float32s(), expected(ops.Map{Units: mixed}), 0)
		if len(out) > 1 {
			seen = out[1]
		}
		if seen != nil {
			oracle.Near(t, reader+": input", seen.(*tensor.Dense).Float32s(), expected(ops.Map{}), 0)
		} else if input.Value().Size() != 1 {
			t.Errorf("%s: the product stored a result of its own", reader)
		}
	}
}
