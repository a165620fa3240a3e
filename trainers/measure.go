package trainers

import (
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/ops"
)

// monitoredRows bounds the cost of an epoch's metrics.
const monitoredRows = 1000

// summary turns a graph's inputs and outputs for many cases into metrics.
type summary func(in, out cases, training bool) Metrics

// monitor makes the stage measure with a graph, in float32: on a sample of the training rows, and on the held-out rows.
func (s *stage) monitor(build func(b *graph.Builder, in gorgonia.Nodes, training bool) gorgonia.Nodes, summarise summary) error {
	engine, err := ops.NewEngine(ops.Config{Threads: s.trainer.Threads})
	if err != nil {
		return err
	}
	engine.Hold()
	programs, samples := map[string]*graph.Program{}, map[string]cases{"": s.data.take(engine, s.sample(monitoredRows), nil)}
	if len(s.held) > 0 {
		samples[validationPrefix] = s.data.take(engine, s.held, nil)
	}
	for prefix := range samples {
		programs[prefix] = graph.NewProgram(engine, 0, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes { return build(b, in, prefix == "") })
	}
	s.measure = func() (Metrics, error) {
		engine.Release()
		metrics := Metrics{}
		for prefix, in := range samples {
			programs[prefix].Seek(0)
			out, err := programs[prefix].Map(in...)
			if err != nil {
				return nil, err
			}
			for name, value := range summarise(in, out, prefix == "") {
				metrics[prefix+name] = value
			}
		}
		if held, ok := metrics[validationPrefix+"free_energy"]; ok {
			metrics["free_energy_gap"] = held - metrics["free_energy"]
		}
		return metrics, nil
	}
	return nil
}

// monitorTop measures the top RBM of a stack, on the rows that it sees. chains may be nil.
func (s *stage) monitorTop(f feed, chains *chains) error {
	stack, top := f.stack, f.stack.Top
	// Reconstruction error is a poor guide to when to stop. This better one is slow, so only validation pays for it.
	pseudo := len(s.held) > 0 && len(stack.Recognition) == 0 && top.Classes == 0 && top.Visible.IsDiscrete()
	return s.monitor(func(b *graph.Builder, in gorgonia.Nodes, training bool) gorgonia.Nodes {
		rbm, v := top.Memory(b), f.means(b, in)
		h := rbm.HiddenMean(v)
		given, restored := v, rbm.VisibleMean(h)
		if s.model == stack && len(stack.Recognition) > 0 {
			// A stage that changes the features must be judged on the data, or collapsed features would look best.
			given, restored = f.data(b, in), stack.Down(b).Mean(rbm.Features(restored))
		}
		out := gorgonia.Nodes{b.Keep(b.Ops.SquaredError(given, restored)), rbm.RBM.FreeEnergy(v)}
		switch {
		case top.Classes > 0:
			unlabelled := v
			if f.blankRows && len(stack.Recognition) == 0 {
				// Blanks that were filled with the label in view would give it away.
				unlabelled = f.means(b, gorgonia.Nodes{in[0], b.Parameter("no labels", dense.Blank(in[1].Shape()...))})
			}
			out = append(out, rbm.Classify(rbm.Features(unlabelled)))
		case pseudo:
			out = append(out, rbm.PseudoLikelihood(v))
		}
		if training {
			out = append(out, v, h)
		}
		return out
	}, func(in, out cases, training bool) Metrics {
		metrics := Metrics{"reconstruction_error": mean(out[0]), "free_energy": mean(out[1])}
		switch {
		case top.Classes > 0:
			metrics["error_rate"] = errorRate(out[2], in[1])
		case pseudo:
			metrics["pseudo_log_likelihood"] = mean(out[2])
		}
		if training {
			dead, saturated := models.IdleUnits(top.Hidden, out[len(out)-1])
			metrics["dead_units"], metrics["saturated_units"] = float64(dead), float64(saturated)
		}
		if training && chains != nil {
			chains.measure(metrics, out[len(out)-2])
		}
		return metrics
	})
}

func mean(perRow *tensor.Dense) float64 { return stat.Mean(perRow.Float64s(), nil) }

// errorRate passes over rows without a label.
func errorRate(probabilities, oneHot *tensor.Dense) float64 {
	var wrong, labelled float64
	predicted, truth := dense.View(probabilities), dense.View(oneHot)
	for r := range truth.Rows {
		if label := dense.Row(truth, r); !dense.IsBlank(label[0]) {
			if labelled++; dense.ArgMax(dense.Row(predicted, r)) != dense.ArgMax(label) {
				wrong++
			}
		}
	}
	return wrong / max(labelled, 1)
}

const validationPrefix = "validation_"

// cost is the figure that early stopping lowers: the first of these that was measured on validation rows.
func (m Metrics) cost() (cost float64, ok bool) {
	for _, name := range []string{"error_rate", "unit_error_rate", "rmse", "perplexity", "pseudo_log_likelihood", "reconstruction_error"} {
		if cost, ok = m[validationPrefix+name]; ok && name == "pseudo_log_likelihood" {
			return -cost, true
		} else if ok {
			return cost, true
		}
	}
	return 0, false
}
