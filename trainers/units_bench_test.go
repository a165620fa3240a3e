package trainers_test

import (
	"slices"
	"testing"
	"time"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/oracle"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/trainers"
	"github.com/deepbelief/deepbelief/units"
)

// drawnFrom returns rows of independent units with random biases.
func drawnFrom(side units.Side, rows int) *tensor.Dense {
	data, bias := dense.New(rows, side.Size()), oracle.Normal(1, 0.5, side.Size()).Float32s()
	for r, row := range oracle.Rows(data) {
		side.Draw(row, bias, units.NewNoise(1, 0, uint64(r)))
	}
	return data
}

// BenchmarkUnits trains on ten batches of 100 rows. It also reports the quickest tenth of its steps,
// which other work on the machine disturbs less than it does the mean.
func BenchmarkUnits(b *testing.B) {
	sites := func(n int) units.Side { return slices.Repeat(units.Side{units.Categorical(21)}, n) }
	for _, c := range []struct {
		name            string
		visible, hidden units.Side
		method          trainers.Method
		steps           int
	}{
		{"gaussian", units.Side{units.Gaussian{Size: 784}}, units.Binary(500), trainers.Contrastive, 1},
		{"learned-gaussian", units.Side{units.NewLearnedGaussian(784)}, units.Binary(500), trainers.Contrastive, 1},
		{"categorical", sites(100), units.Binary(100), trainers.Contrastive, 5},
		{"drelu", sites(53), units.Side{units.NewDReLU(100)}, trainers.Persistent, 1},
		{"drelu-10", sites(53), units.Side{units.NewDReLU(100)}, trainers.Persistent, 10},
	} {
		b.Run(c.name, func(b *testing.B) {
			settings := trainers.DefaultCD()
			settings.Epochs, settings.Rate, settings.Method, settings.Steps = b.N, 1e-3, c.method, c.steps
			settings.SampleVisible = true
			var steps []time.Duration
			last := time.Now()
			trainer := trainers.Trainer{OnStep: func(trainers.Progress) {
				steps = append(steps, time.Since(last))
				last = time.Now()
			}}
			rbm := oracle.Must(models.NewRBM(c.visible, c.hidden, 1))
			oracle.OK(b, trainer.RBM(b.Context(), rbm, trainers.Data{Rows: drawnFrom(c.visible, 1000)}, settings))
			slices.Sort(steps)
			b.ReportMetric(float64(steps[len(steps)/10].Microseconds()), "µs/step")
		})
	}
}
