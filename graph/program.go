package graph

import (
	"slices"

	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/ops"
)

// Build adds a computation to a graph. It gets a node for each input and returns the outputs.
type Build func(b *Builder, in gorgonia.Nodes) gorgonia.Nodes

// Program is a computation that accepts batches of any size. Gorgonia fixes shapes when it
// compiles, so the graph is built once for each size. A Program serves one goroutine at a time.
//
// Its weights are packed once: see [ops.Engine.Hold].
type Program struct {
	engine *ops.Engine
	seed   uint64
	build  Build
	step   uint64
	bySize map[sizes]*compiled
	last   *compiled
}

// sizes is the rows of each input.
type sizes [MaxInputs]int

// MaxInputs is the most inputs of a Program.
const MaxInputs = 16

// NewProgram returns a Program whose samplers draw from the given seed.
func NewProgram(engine *ops.Engine, seed uint64, build Build) *Program {
	return &Program{engine: engine, seed: seed, build: build, bySize: map[sizes]*compiled{}}
}

// NewFrozenProgram is NewProgram for weights that stay as they are from run to run, so that they are packed
// only once. It has a float32 engine of its own, and so can run beside any other Program.
func NewFrozenProgram(seed uint64, build Build) (*Program, error) {
	engine, err := ops.NewEngine(ops.Config{})
	if err != nil {
		return nil, err
	}
	return NewProgram(engine, seed, build), nil
}

// Seek sets the step of the random numbers in the next run. Otherwise runs count up from 0.
func (p *Program) Seek(step uint64) { p.step = step }

// Run computes the outputs. The results belong to
// the Program, and the next run overwrites them.
func (p *Program) Run(inputs ...*tensor.Dense) ([]*tensor.Dense, error) {
	c, err := p.compiledFor(inputs)
	if err != nil {
		return nil, err
	}
	c.builder.Random.Seek(p.step)
	p.step++
	p.last = c
	return c.run(inputs)
}

// Release tells the program that its weights may have changed.
func (p *Program) Release() { p.engine.Release() }

// Gradients returns what the graph declared with [Builder.Learn], as of the last run, ready for a solver.
func (p *Program) Gradients() []gorgonia.ValueGrad {
	if p.last == nil {
		return nil
	}
	return p.last.gradients
}

func (p *Program) compiledFor(inputs []*tensor.Dense) (*compiled, error) {
	var rows sizes
	if len(inputs) > MaxInputs {
		return nil, errors.Errorf("there are %d inputs; the limit is %d", len(inputs), MaxInputs)
	}
	for i, input := range inputs {
		if input == nil || input.Dims() == 0 {
			return nil, errors.Errorf("input %d is empty", i+1)
		}
		rows[i] = input.Shape()[0]
	}
	if c, ok := p.bySize[rows]; ok {
		return c, nil
	}
	c, err := compile(p.engine, p.seed, p.build, inputs)
	if err == nil {
		p.bySize[rows] = c
	}
	return c, err
}

// mapElements bounds the input that Map takes at once, so that it stays in the cache.
const mapElements = 1 << 18

// Map runs the program over plain float32 matrices with equal numbers of rows, a batch at
// a time, and joins the results. Every output must have one row or element for each case.
// The results are the caller's.
func (p *Program) Map(inputs ...*tensor.Dense) ([]*tensor.Dense, error) {
	if len(inputs) == 0 || slices.ContainsFunc(inputs, func(t *tensor.Dense) bool {
		return t == nil || t.Dims() != 2 || !dense.IsPlain(t) || t.Size() == 0 || t.Shape()[0] != inputs[0].Shape()[0]
	}) {
		return nil, errors.New("the inputs must be contiguous float32 matrices with equal numbers of rows")
	}
	rows := inputs[0].Shape()[0]
	size := min(max(mapElements/inputs[0].Shape()[1], 16), 125) // round numbers of rows then need one graph
	batch := make([]*tensor.Dense, len(inputs))
	var results []*tensor.Dense
	for from := 0; from < rows; from += size {
		for i, input := range inputs {
			batch[i] = dense.Rows(input, from, min(rows, from+size))
		}
		outputs, err := p.Run(batch...)
		if err != nil {
			return nil, err
		}
		for i, output := range outputs {
			if from == 0 {
				shape := output.Shape().Clone()
				shape[0] = rows
				results = append(results, tensor.New(tensor.Of(output.Dtype()), tensor.WithShape(shape...)))
			}
			rowBytes := len(results[i].Raw) / rows
			copy(results[i].Raw[from*rowBytes:], output.Raw)
		}
	}
	return results, nil
}
