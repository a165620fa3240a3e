package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pkg/errors"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/dataset/problems"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/pictures"
)

type annealCommand struct {
	Problem      string          `arg:"" help:"A file of lines \"i j value\"."`
	Format       problems.Format `placeholder:"NAME" help:"gset, ising, qubo, biqmac or matrix (default: what the file declares)."`
	Sweeps       *int            `placeholder:"N" help:"Sweeps in the schedule (default: a few seconds' worth). Ten at temperature 0 follow."`
	Reads        *int            `placeholder:"N" help:"Independent runs, of which the best is given (default: 128)."`
	Rule         ops.UpdateRule  `enum:"metropolis,gibbs" default:"metropolis" help:"How a unit flips: metropolis or gibbs."`
	Schedule     string          `enum:"geometric,linear" default:"geometric" help:"How the temperature falls: geometric or linear."`
	Hot          *float64        `xor:"hot" placeholder:"T" help:"The first temperature (default: from the problem's scale)."`
	Cold         *float64        `xor:"cold" placeholder:"T" help:"The last temperature (default: from the problem's scale)."`
	Temperatures []float64       `xor:"hot,cold" placeholder:"T,T" help:"Your own schedule. Each temperature holds for an equal share of the sweeps."`
	Plot         string          `placeholder:"FILE.png" help:"Draw the energy and the temperature."`
	Seed         uint64          `default:"1" help:"Seed of the random numbers."`
}

func (annealCommand) Help() string {
	return `Each format's energy is minimised:

	gset   sum of value·s[i]·s[j], with s = ±1, so the cut is largest. The first line is "nodes edges".
	ising  the same, and a line "i i h" adds h·s[i].
	qubo   sum of value·x[i]·x[j], with x = 0 or 1.

Example:

	dbnrun anneal G1.txt --format gset --plot G1.png`
}

func (a annealCommand) Validate() error {
	switch {
	case a.Sweeps != nil && (*a.Sweeps < max(1, len(a.Temperatures)) || *a.Sweeps > models.MaxSweeps):
		return errors.Errorf("--sweeps is %d; it must be from %d to %d", *a.Sweeps, max(1, len(a.Temperatures)), models.MaxSweeps)
	case a.Hot != nil && a.Cold != nil && *a.Hot < *a.Cold:
		return errors.Errorf("--hot is %g, which is below --cold, %g", *a.Hot, *a.Cold)
	case a.Reads != nil && *a.Reads < 1:
		return errors.Errorf("--reads is %d; it must be at least 1", *a.Reads)
	}
	for _, t := range []*float64{a.Hot, a.Cold} {
		if t != nil && !(*t > 0 || *t == 0 && a.Schedule == "linear") {
			return errors.Errorf("a temperature of %g cannot end a %s schedule", *t, a.Schedule)
		}
	}
	return nil
}

func (a annealCommand) schedule(m *models.Boltzmann) []float64 {
	sweeps := max(m.Sweeps(), len(a.Temperatures))
	hot, cold := m.Scale()
	override(&sweeps, a.Sweeps)
	override(&hot, a.Hot)
	override(&cold, a.Cold)
	if a.Cold == nil {
		cold = min(cold, hot)
	}
	schedule := models.Linear(hot, cold, sweeps)
	if a.Schedule == "geometric" {
		schedule = models.Geometric(hot, cold, sweeps)
	}
	for i := 0; i < sweeps && len(a.Temperatures) > 0; i++ {
		schedule[i] = a.Temperatures[i*len(a.Temperatures)/sweeps]
	}
	return models.Quenched(schedule)
}

func (a annealCommand) Run(c *console) error {
	if a.Plot != "" {
		if err := checkOutput(a.Plot, []string{".png"}, a.Problem); err != nil {
			return err
		}
	}
	problem, err := dataset.ReadProblem(a.Problem, a.Format)
	if err != nil {
		return err
	}
	machine, err := models.FromProblem(problem)
	if err != nil {
		return errors.Wrap(err, a.Problem)
	}
	settings := models.Annealing{Temperatures: a.schedule(machine), Rule: a.Rule, Seed: a.Seed}
	override(&settings.Replicas, a.Reads)
	best, mean, temperature := pictures.Curve{Name: "best"}, pictures.Curve{Name: "mean"}, pictures.Curve{}
	if a.Plot != "" {
		settings.OnProgress = func(sweeps int, energies []float64) {
			best.Add(float64(sweeps), floats.Min(energies))
			mean.Add(float64(sweeps), stat.Mean(energies, nil))
			temperature.Add(float64(sweeps), settings.Temperatures[sweeps-1])
		}
	}
	states, err := machine.Settle(c.ctx, settings)
	if err != nil {
		return err
	}
	if a.Plot != "" {
		err = saveCharts(a.Plot, pictures.Chart{Title: "energy", X: "sweeps", Curves: []pictures.Curve{best, mean}},
			pictures.Chart{Title: "temperature", X: "sweeps", Curves: []pictures.Curve{temperature}})
	}
	if err != nil {
		return err
	}
	return c.print(append(bestRead(problem, states), field{"sweeps", len(settings.Temperatures)}))
}

func bestRead(problem *dataset.Problem, states *tensor.Dense) result {
	m := dense.View(states)
	energies := make([]float64, m.Rows)
	for r := range energies {
		energies[r] = problem.Energy(dense.Row(m, r))
	}
	best := floats.MinIdx(energies)
	state, r := dense.Row(m, best), result{{"energy", exact(energies[best])}}
	if problem.Format == dataset.Gset {
		r.add("cut", exact(problem.Cut(state)))
	}
	return append(r, result{
		{"state", stateList(state)}, {"first_index", problem.First}, {"mean_energy", stat.Mean(energies, nil)},
		{"reads", m.Rows}, {"reads_at_best", floats.Count(func(e float64) bool { return e == energies[best] }, energies)},
	}...)
}

// exact is a number that is shown with all its digits.
type exact float64

func (e exact) String() string { return strconv.FormatFloat(float64(e), 'g', 15, 64) }

type stateList []float32

func (s stateList) String() string { return strings.Trim(fmt.Sprint([]float32(s)), "[]") }
