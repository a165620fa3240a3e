package graph_test

import (
	"fmt"
	"hash/fnv"
	"slices"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/graph"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/oracle"
	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/units"
)

// toy is a small RBM without biases, which has a contrastive gradient and two losses.
type toy struct {
	b               *graph.Builder
	weights, v, fan *gorgonia.Node
}

var (
	toyData, toyFantasies = oracle.Coins(1, 0.5, 12, 5), oracle.Coins(2, 0.5, 7, 5)
	toyHidden             = units.Binary(3)
)

func toyWeights() *tensor.Dense { return oracle.Normal(3, 1, 5, 3) }

func newToy(b *graph.Builder, weights *tensor.Dense) toy {
	return toy{b, b.Parameter("weights", weights), b.Parameter("data", toyData), b.Parameter("fantasies", toyFantasies)}
}

func (m toy) input(v *gorgonia.Node) *gorgonia.Node {
	return m.b.Keep(m.b.Ops.Affine(v, ops.Map{Weights: m.weights}))
}

func (m toy) phase(v *gorgonia.Node) ops.Phase {
	return ops.Phase{Visible: v, Hidden: m.b.Keep(m.b.Ops.Mean(m.input(v), toyHidden))}
}

func (m toy) contrast() *gorgonia.Node {
	return m.b.Keep(m.b.Ops.PhaseDifference(m.phase(m.fan), m.phase(m.v)))
}

func (m toy) loss(input *gorgonia.Node, seed uint64) *gorgonia.Node {
	targets := m.b.Parameter("targets", oracle.Coins(seed, 0.5, 12, 3))
	return m.b.Keep(m.b.Ops.CrossEntropy(input, targets, toyHidden))
}

// trainer returns a Program that has run once, and whose only results are its gradients.
func trainer(weights *tensor.Dense, declare func(toy)) (*graph.Program, *ops.Engine) {
	engine := oracle.Must(ops.NewEngine(ops.Config{}))
	p := graph.NewProgram(engine, 1, func(b *graph.Builder, _ gorgonia.Nodes) gorgonia.Nodes {
		declare(newToy(b, weights))
		return nil
	})
	oracle.Must(p.Run())
	return p, engine
}

func gradOf(parameter gorgonia.ValueGrad) []float32 {
	return oracle.Must(parameter.Grad()).(*tensor.Dense).Float32s()
}

// sumOf adds up the gradients that separate programs give.
func sumOf(declarations ...func(toy)) []float32 {
	sum := make([]float32, 15)
	for _, declare := range declarations {
		p, _ := trainer(toyWeights(), declare)
		for i, x := range gradOf(p.Gradients()[0]) {
			sum[i] += x
		}
	}
	return sum
}

func contrastive(m toy) { m.b.Learn(m.weights, m.contrast()) }
func supervised(m toy)  { m.b.Minimise(m.loss(m.input(m.v), 1), gorgonia.Nodes{m.weights}) }
func secondLoss(m toy)  { m.b.Minimise(m.loss(m.input(m.v), 2), gorgonia.Nodes{m.weights}) }
func decay(m toy)       { m.b.Learn(m.weights, m.weights) }

func TestDeclarationsAddUpToOneGradient(t *testing.T) {
	for name, parts := range map[string][]func(toy){
		"Learn twice":        {contrastive, contrastive},
		"Learn and Minimise": {contrastive, supervised},
		"Minimise and Learn": {supervised, contrastive},
		"Minimise twice":     {supervised, secondLoss},
		"with a stored term": {contrastive, decay, supervised},
	} {
		all := func(m toy) {
			for _, part := range parts {
				part(m)
			}
		}
		p, _ := trainer(toyWeights(), all)
		if len(p.Gradients()) != 1 {
			t.Fatalf("%s: there are %d gradients", name, len(p.Gradients()))
		}
		oracle.Near(t, name, gradOf(p.Gradients()[0]), sumOf(parts...), 1e-5)

		for machine, run := range machines {
			g := gorgonia.NewGraph()
			m := newToy(graph.On(g, 1), toyWeights())
			all(m)
			oracle.OK(t, m.b.Err())
			oracle.OK(t, run(g))
			oracle.Near(t, name+" on "+machine, gradOf(m.b.Learned()[0]), sumOf(parts...), 1e-5)
		}
	}
}

var machines = map[string]func(*gorgonia.ExprGraph) error{
	"a tape": func(g *gorgonia.ExprGraph) error { return gorgonia.NewTapeMachine(g).RunAll() },
	"a tape with dual values": func(g *gorgonia.ExprGraph) error {
		return gorgonia.NewTapeMachine(g, gorgonia.BindDualValues()).RunAll()
	},
	"a LispMachine": func(g *gorgonia.ExprGraph) error {
		return gorgonia.NewLispMachine(g, gorgonia.ExecuteFwdOnly()).RunAll()
	},
}

// A second gorgonia.Grad would stop at the node that the two costs share.
func TestTwoCostsMayShareNodes(t *testing.T) {
	p, _ := trainer(toyWeights(), func(m toy) {
		shared := m.input(m.v)
		m.b.Minimise(m.loss(shared, 1), gorgonia.Nodes{m.weights, m.weights})
		m.b.Minimise(m.loss(shared, 2), gorgonia.Nodes{m.weights})
	})
	oracle.Near(t, "gradient", gradOf(p.Gradients()[0]), sumOf(supervised, secondLoss), 1e-5)
}

func TestLearnJoinsGorgoniasOwnGradients(t *testing.T) {
	want := sumOf(contrastive, supervised)
	cost := func(m toy) *gorgonia.Node { return gorgonia.Must(gorgonia.Mean(m.loss(m.input(m.v), 1))) }
	byGrad := func(m toy) { oracle.Must(gorgonia.Grad(cost(m), m.weights)) }
	built := func(first, second func(toy)) (*gorgonia.ExprGraph, *gorgonia.Node) {
		g := gorgonia.NewGraph()
		m := newToy(graph.On(g, 1), toyWeights())
		first(m)
		second(m)
		return g, m.weights
	}
	for _, order := range [][2]func(toy){{contrastive, byGrad}, {byGrad, contrastive}} {
		g, weights := built(order[0], order[1])
		oracle.OK(t, gorgonia.NewTapeMachine(g, gorgonia.BindDualValues(weights)).RunAll())
		oracle.Near(t, "tape", gradOf(weights), want, 1e-5)

		g, _ = built(order[0], order[1])
		oracle.Fails(t, gorgonia.NewTapeMachine(g).RunAll(), "BindDualValues")
	}
	g, weights := built(contrastive, func(m toy) { cost(m) })
	oracle.OK(t, gorgonia.NewLispMachine(g).RunAll())
	oracle.Near(t, "LispMachine", gradOf(weights), want, 1e-5)
}

func TestAGradientMayBeAnOutputToo(t *testing.T) {
	weights, twin := toyWeights(), toyWeights()
	p := program(func(b *graph.Builder, _ gorgonia.Nodes) *gorgonia.Node {
		m := newToy(b, weights)
		gradient := m.contrast()
		b.Learn(m.weights, gradient)
		b.Learn(b.Parameter("twin", twin), gradient)
		return gradient
	})
	out := oracle.Must(p.Run())[0]
	// This solver zeroes each gradient that it has used.
	oracle.OK(t, gorgonia.NewVanillaSolver(gorgonia.WithLearnRate(1)).Step(p.Gradients()))
	want, moved := sumOf(contrastive), toyWeights().Float32s()
	for i := range moved {
		moved[i] -= want[i]
	}
	oracle.Near(t, "output", out.Float32s(), want, 1e-6)
	oracle.Near(t, "weights", weights.Float32s(), moved, 1e-6)
	oracle.Near(t, "twin", twin.Float32s(), moved, 1e-6)
}

func TestAnOutputSurvivesABuiltInReader(t *testing.T) {
	p := oracle.Must(graph.NewFrozenProgram(1, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		doubled := b.Keep(b.Ops.Scale(in[0], 2))
		return gorgonia.Nodes{doubled, b.Keep(gorgonia.Neg(doubled))}
	}))
	out := oracle.Must(p.Run(dense.Filled(1, 1, 2)))
	oracle.Near(t, "both", slices.Concat(out[0].Float32s(), out[1].Float32s()), []float32{2, 2, -2, -2}, 0)
}

func descend(t *testing.T, p *graph.Program) {
	oracle.OK(t, ops.Rule{Rate: 1}.Apply(p.Gradients()[0], make([]float32, 15), nil))
}

func TestAChangedGradientIsTheOneApplied(t *testing.T) {
	weights := toyWeights()
	p, _ := trainer(weights, contrastive)
	for range 2 {
		want := slices.Clone(weights.Float32s())
		gradient := gradOf(p.Gradients()[0])
		for i, x := range gradient {
			gradient[i] = min(max(x, -0.01), 0.01)
			want[i] -= gradient[i]
		}
		gradOf(p.Gradients()[0]) // as an inner solver would
		descend(t, p)
		oracle.Near(t, "weights", weights.Float32s(), want, 0)

		oracle.Must(p.Run())
		fresh, _ := trainer(dense.Clone(weights), contrastive)
		oracle.Near(t, "next gradient", gradOf(p.Gradients()[0]), gradOf(fresh.Gradients()[0]), 0)
	}
}

func product(weights *tensor.Dense) graph.Build {
	return func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		return gorgonia.Nodes{b.Keep(b.Ops.Affine(in[0], ops.Map{Weights: b.Parameter("weights", weights)}))}
	}
}

func TestEveryProgramSeesThePresentWeights(t *testing.T) {
	weights := toyWeights()
	first, engine := trainer(weights, contrastive)
	second, _ := trainer(weights, supervised)
	readers := []*graph.Program{
		graph.NewProgram(engine, 1, product(weights)),
		graph.NewProgram(oracle.Must(ops.NewEngine(ops.Config{})), 1, product(weights)),
		oracle.Must(graph.NewFrozenProgram(1, product(weights))),
	}
	for range 3 {
		descend(t, second)
		descend(t, first)
		want := run(oracle.Must(graph.NewFrozenProgram(1, product(weights))), toyData)
		for i, reader := range readers {
			oracle.Near(t, fmt.Sprint("reader ", i), run(reader, toyData), want, 0)
		}
		oracle.Must(first.Run())
		oracle.Must(second.Run())
		fresh, _ := trainer(dense.Clone(weights), supervised)
		oracle.Near(t, "second trainer", gradOf(second.Gradients()[0]), gradOf(fresh.Gradients()[0]), 0)
		oracle.Must(second.Run())
	}
}

func TestAProgramSeesAChangeToOneWeight(t *testing.T) {
	weights, ones := dense.New(100, 100), dense.Filled(1, 20, 100)
	p := graph.NewProgram(oracle.Must(ops.NewEngine(ops.Config{})), 1, product(weights))
	for _, at := range []int{1, 4321, 9999} {
		run(p, ones)
		weights.Float32s()[at] = 7
		oracle.Close(t, "sum", float64(run(p, ones)[at%100]), 7, 0)
	}
}

func TestWeightsArePackedOnce(t *testing.T) {
	p, engine := trainer(toyWeights(), func(m toy) {
		contrastive(m)
		supervised(m)
	})
	for range 5 {
		descend(t, p)
		oracle.Must(p.Run())
	}
	oracle.Close(t, "packings in training", float64(engine.Packings()), 1, 0)

	engine = oracle.Must(ops.NewEngine(ops.Config{}))
	reader := graph.NewProgram(engine, 1, product(toyWeights()))
	oracle.Must(reader.Run(dense.New(1, 5)))
	oracle.Close(t, "packings for one row", float64(engine.Packings()), 0, 0)
	oracle.Must(reader.Map(dense.New(1001, 5)))
	oracle.Close(t, "packings in a Map", float64(engine.Packings()), 1, 0)
	engine.Hold()
	for range 5 {
		run(reader, toyData)
	}
	oracle.Close(t, "packings while held", float64(engine.Packings()), 1, 0)
}

func TestCarriedWeightsAreRepacked(t *testing.T) {
	weights, step := dense.New(100, 100), dense.New(100, 100)
	step.Float32s()[1] = 1
	p := oracle.Must(graph.NewFrozenProgram(1, func(b *graph.Builder, in gorgonia.Nodes) gorgonia.Nodes {
		state := b.Parameter("weights", weights)
		b.Carry(state, b.Keep(b.Ops.AddScaled(state, b.Parameter("step", step), 1)))
		return product(weights)(b, in)
	}))
	for i := range 3 {
		oracle.Close(t, "product", float64(run(p, dense.Filled(1, 1, 100))[1]), float64(i), 0)
	}
}

func TestMisplacedDeclarationsAreErrors(t *testing.T) {
	for text, declare := range map[string]func(toy){
		"needs a Program":    func(m toy) { m.b.Carry(m.v, m.v) },
		"needs a parameter":  func(m toy) { m.b.Learn(m.contrast(), m.contrast()) },
		"its gradient has":   func(m toy) { m.b.Learn(m.v, m.contrast()) },
		"no gradient passes": func(m toy) { m.b.Minimise(m.loss(m.input(m.v), 1), gorgonia.Nodes{m.fan}) },
	} {
		m := newToy(graph.On(gorgonia.NewGraph(), 1), toyWeights())
		declare(m)
		oracle.Fails(t, m.b.Err(), text)
	}
}

// collidingNames searches for two names that give 1×2 float32 inputs one hash.
func collidingNames(t *testing.T) (first, second string) {
	node := func(name string) *gorgonia.Node {
		return graph.On(gorgonia.NewGraph(), 1).Parameter(name, dense.New(1, 2))
	}
	like := node("x")
	prefix := fmt.Sprintf("%v%v", like.Type(), like.Shape())
	seen := map[uint32]string{}
	for i := uint64(0); first == ""; i++ {
		second = fmt.Sprintf("%x", i*0x9E3779B97F4A7C15)
		hash := fnv.New32a()
		hash.Write([]byte(prefix + second))
		first = seen[hash.Sum32()]
		seen[hash.Sum32()] = second
	}
	if node(first).Hashcode() != node(second).Hashcode() {
		t.Fatalf("%s and %s do not collide in Gorgonia", first, second)
	}
	return first, second
}

func TestNodesOfEqualHashStayApart(t *testing.T) {
	first, second := collidingNames(t)
	p := program(func(b *graph.Builder, _ gorgonia.Nodes) *gorgonia.Node {
		// Gorgonia would take the two negations for one node.
		one := b.Keep(gorgonia.Neg(b.Parameter(first, dense.Filled(1, 1, 2))))
		two := b.Keep(gorgonia.Neg(b.Parameter(second, dense.Filled(2, 1, 2))))
		return b.Keep(b.Ops.AddScaled(one, two, 10))
	})
	oracle.Near(t, "sum", run(p), []float32{-21, -21}, 0)
}
