package trainers_test

import (
	"context"
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/layers"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/trainers"
	"github.com/deepbelief/deepbelief/units"
)

type Wake struct{ trainers.Schedule }

func (Wake) Name() string { return "wake" }

func (Wake) Prepare(s *trainers.Stage) error {
	rbm := s.Model.(*models.RBM)
	s.Learn(func(b *graph.Builder, in trainers.Inputs) {
		machine := rbm.Machine(b)
		data := machine.Infer(in.Rows)
		dream := machine.Run(data.Hidden.Sample(), 3)
		machine.LearnFrom(layers.Contrast(data.Phase(), dream.Phase())...)
	})
	return nil
}

func bars(repeats int) *tensor.Dense {
	values := slices.Repeat([]float32{1, 1, 0, 0, 0, 0, 1, 1}, repeats)
	return tensor.New(tensor.WithShape(2*repeats, 4), tensor.WithBacking(values))
}

func restore(rbm *models.RBM) []float32 {
	return must(rbm.Reconstruct(tensor.New(tensor.WithBacking([]float32{1, 0, 0, 0})))).Float32s()
}

// An algorithm is a few lines: this one is CD-3.
func ExampleTrainer_Run() {
	rbm := must(models.NewRBM(units.Binary(4), units.Binary(8), 1))
	source := must(trainers.InMemory(trainers.Batch{Rows: bars(10)}))
	algorithm := Wake{trainers.Schedule{Epochs: 300, Batch: 20, Rate: 0.1, Momentum: 0.9}}
	check(new(trainers.Trainer).Run(context.Background(), rbm, source, algorithm))
	fmt.Printf("%.0f\n", restore(rbm))
	// Output: [1 1 0 0]
}

func ExampleTrainer_Stream() {
	ctx, trainer := context.Background(), trainers.Trainer{Seed: 1}
	rbm := must(models.NewRBM(units.Binary(4), units.Binary(8), 1))
	incoming := slices.Values(slices.Repeat([]*tensor.Dense{bars(10)}, 1000))

	stream := trainer.Stream(rbm, trainers.DefaultFor(trainers.Persistent, 100_000, rbm.Visible, rbm.Hidden))
	for rows := range incoming {
		check(stream.Push(ctx, trainers.Batch{Rows: rows}))
	}
	check(stream.Close())
	fmt.Printf("%.0f\n", restore(rbm))
	// Output: [1 1 0 0]
}
