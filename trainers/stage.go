package trainers

import (
	"hash/crc32"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/ops"
)

// stage is one run of one algorithm. newStage fills in the first fields, and the algorithm the rest.
type stage struct {
	trainer  *Trainer
	name     string
	settings settings
	model    models.Model
	history  *models.Info // gets the record of the stage
	data     source
	split
	engine           *ops.Engine
	structure, start uint32 // checksums of the model as it was given
	seed             uint64 // of the samplers
	// solvers and carried hold all that one step leaves to the next, besides the model.
	solvers []gorgonia.Solver
	carried []*tensor.Dense

	// step learns from one batch.
	step func(batch cases, p Progress, tuning Tuning) error
	// measure computes the metrics of an epoch.
	measure func() (Metrics, error)
}

// settings is any algorithm's settings.
type settings interface {
	Validate() error
	schedule() Schedule
}

func (t *Trainer) newStage(name string, settings settings, model models.Model, data source) (*stage, error) {
	if err := t.Validate(); err != nil {
		return nil, err
	}
	parts, err := t.split(data.len())
	if err != nil {
		return nil, err
	}
	return t.newStageOn(name, settings, model, data, parts)
}

func (t *Trainer) newStageOn(name string, settings settings, model models.Model, data source, parts split) (s *stage, err error) {
	s = &stage{trainer: t, name: name, settings: settings, model: model, history: model.About(), data: data, split: parts, seed: t.seedFor(forSamples)}
	s.dependOn(model)
	if settings.schedule().Patience > 0 && t.Validation == 0 {
		return nil, errors.New("patience needs validation rows; set validation to a fraction such as 0.1")
	}
	s.engine, err = t.Engine()
	if err != nil {
		return nil, err
	}
	s.engine.Hold() // the loop calls Release whenever it changes the weights itself
	return s, nil
}

// dependOn notes the model that the stage's result depends on, before an algorithm changes it.
func (s *stage) dependOn(model models.Model) {
	s.structure, s.start = models.Structure(model), 0
	for _, p := range model.Parameters() {
		s.start = crc32.Update(s.start, crc32.IEEETable, p.Value.Raw)
	}
}

// program returns a program that draws from the stage's own random numbers.
func (s *stage) program(build graph.Build) *graph.Program {
	return graph.NewProgram(s.engine, s.seed, build)
}

// learner is program for a graph whose only results are its gradients.
func (s *stage) learner(build func(b *graph.Builder, in gorgonia.Nodes)) *graph.Program {
	return s.program(func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		build(b, in)
		return nil
	})
}

// carry returns zeros that last from step to step, and so belong in a checkpoint.
func (s *stage) carry(shape ...int) *tensor.Dense {
	t := dense.New(shape...)
	s.carried = append(s.carried, t)
	return t
}

func (s *stage) newSolver() (solver gorgonia.Solver) {
	switch {
	case s.trainer.NewSolver != nil:
		solver = s.trainer.NewSolver()
	case s.settings.schedule().Solver == WithAdam:
		solver = &Adam{}
	default:
		solver = &Momentum{}
	}
	s.solvers = append(s.solvers, solver)
	return solver
}

// learn makes each step one run of a graph, whose gradients go to one solver.
func (s *stage) learn(build func(b *graph.Builder, in gorgonia.Nodes)) {
	program, solver := s.learner(build), s.newSolver()
	s.step = func(batch cases, p Progress, tuning Tuning) error {
		gradients, err := gradientsAt(program, batch, p)
		if err != nil {
			return err
		}
		return descend(solver, tuning, gradients)
	}
}

func gradientsAt(program *graph.Program, batch cases, p Progress) ([]gorgonia.ValueGrad, error) {
	program.Seek(uint64(p.Step))
	_, err := program.Run(batch...)
	return program.Gradients(), err
}

// descend hands gradients to a solver, at this step's settings.
func descend(solver gorgonia.Solver, tuning Tuning, gradients []gorgonia.ValueGrad) error {
	if tunable, ok := solver.(Tunable); ok {
		tunable.Tune(tuning)
	}
	return errors.Wrap(solver.Step(gradients), "solver")
}
