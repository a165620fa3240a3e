package workflow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/deepbelief/deepbelief/models"
)

// Describer is a model that has facts of its own for [Model.Describe], in place of those about its columns.
type Describer interface {
	Describe() Summary
}

// Describe says what the model is, what data it reads, and how it was trained.
func (m *Model) Describe() (s Summary) {
	s.AddFact("kind", m.Core.Kind())
	s.AddFact("format_version", cmp.Or(m.Core.About().FormatVersion, models.FormatVersion))
	s.AddFact("layers", models.Layers(m.Core))
	describer, ok := As[Describer](m)
	if ok {
		s.Add(describer.Describe())
	}
	s.Add(describeParameters(m.Core.Parameters()))
	stages := m.Core.About().Training
	s.Facts = append(s.Facts, Fact{Name: "training", Value: stages, Lines: describeStages(stages)})
	return s
}

// Describe implements Describer, with how each column is read.
func (e Encoded) Describe() (s Summary) {
	s.AddFact("data", strings.Split(e.Schema.Summary(), "\n"))
	s.AddDetail("schema", e.Schema)
	if e.Schema.Label.ClassCount() > 0 {
		s.AddDetail("classes", e.Schema.Label.Classes)
	}
	return s
}

func describeParameters(parameters []models.Parameter) (s Summary) {
	count := 0
	lines := []string{}
	for _, p := range parameters {
		values := make([]float64, p.Value.Shape().TotalSize())
		for i, x := range p.Value.Float32s() {
			values[i] = float64(x)
		}
		mean, deviation := stat.PopMeanStdDev(values, nil)
		lines = append(lines, fmt.Sprintf("%s %v: mean %.3g, deviation %.3g", p.Name, p.Value.Shape(), mean, deviation))
		count += len(values)
	}
	s.AddFact("parameters", count)
	s.AddFact("tensors", lines)
	return s
}

func describeStages(stages []models.Stage) []string {
	lines := []string{}
	for _, stage := range stages {
		outcome := fmt.Sprintf("  after epoch %d", stage.Epoch)
		for _, name := range slices.Sorted(maps.Keys(stage.Metrics)) {
			outcome += fmt.Sprintf(", %s %.4g", strings.ReplaceAll(name, "_", " "), stage.Metrics[name])
		}
		lines = append(lines, fmt.Sprintf("%s, seed %d: %s", stage.Name, stage.Seed, stage.Settings), outcome)
	}
	return lines
}
