package ops

import (
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
)

// Gradient pairs a parameter with the node that computes its gradient. It is a
// gorgonia.ValueGrad, so after a run it can be handed to any solver.
type Gradient struct {
	engine    *Engine
	parameter *tensor.Dense
	node      *gorgonia.Node
	factors   *factors
	expanded  *tensor.Dense
}

// Gradient pairs a contiguous float32 parameter with its gradient node. Call it once the graph is complete.
//
// If the node is a sum of outer products that nothing else reads, a run only collects its
// factors. Grad then multiplies them out, or Descend does so block by block as it updates the
// parameter, without ever storing the gradient.
func (e *Engine) Gradient(parameter *tensor.Dense, node *gorgonia.Node) (*Gradient, error) {
	s := shapes{op: "gradient"}
	if parameter == nil || !dense.IsPlain(parameter) {
		s.fail("the parameter must be a contiguous float32 tensor")
	} else {
		s.want("the node", node, tensor.Float32, parameter.Shape()...)
	}
	if s.err != nil {
		return nil, s.err
	}
	g := &Gradient{engine: e, parameter: parameter, node: node}
	if o, ok := node.Op().(*op); ok && o.factors != nil && node.Graph().To(node.ID()).Len() == 0 {
		g.factors = o.factors
		g.factors.deferred = true
		o.unstored = true
	}
	return g, nil
}

// Shape is the parameter's shape.
func (g *Gradient) Shape() tensor.Shape { return g.parameter.Shape() }

// Value returns the parameter, which the caller may change before the next run.
func (g *Gradient) Value() gorgonia.Value {
	g.outdate()
	return g.parameter
}

func (g *Gradient) outdate() {
	if held := g.held(); held != nil {
		held.outdate()
	}
}

func (g *Gradient) held() *packedWeights { return g.engine.held[&g.parameter.Float32s()[0]] }

// Grad returns the gradient from the last run. The next run overwrites it.
func (g *Gradient) Grad() (gorgonia.Value, error) {
	grad, err := g.computed()
	if err != nil {
		return nil, err
	}
	if g.factors == nil {
		return grad, nil
	}
	if g.expanded == nil {
		g.expanded = dense.New(g.Shape()...)
	}
	g.engine.machine.Expand(dense.View(g.expanded), &g.factors.Outer)
	return g.expanded, nil
}

func (g *Gradient) computed() (*tensor.Dense, error) {
	grad, ok := g.node.Value().(*tensor.Dense)
	if !ok {
		return nil, errors.New("gradient: the graph has not run")
	}
	return grad, nil
}

// Rule is one step of gradient descent with momentum and weight decay:
//
//	velocity ← Momentum·velocity − Rate·(gradient + Decay·parameter)
//	parameter ← parameter + velocity
//
// Given a mean square as well, it is a step of Adam without bias correction:
//
//	velocity ← Momentum·velocity + (1 − Momentum)·gradient
//	square ← Memory·square + (1 − Memory)·gradient²
//	parameter ← (1 − Decay)·parameter − Rate·velocity/(√square + Epsilon)
type Rule struct{ Rate, Momentum, Decay, Memory, Epsilon float32 }

// Descend applies the rule to the parameter. velocity has as many elements, and so has square unless it is nil.
func (g *Gradient) Descend(velocity, square []float32, rule Rule) error {
	grad, err := g.computed()
	if err != nil {
		return err
	}
	state := kernel.State{W: dense.View(g.parameter).Data, Velocity: velocity, Square: square}
	if len(velocity) != len(state.W) || square != nil && len(square) != len(state.W) {
		return errors.Errorf("gradient: the solver's state does not have the parameter's %d elements", len(state.W))
	}
	if g.factors == nil {
		g.outdate()
		kernel.Descend(state, grad.Float32s(), kernel.Rule(rule))
		return nil
	}
	var up, down *kernel.Right
	if held := g.held(); held != nil {
		up, down = held.up.ifCurrent(), held.down.ifCurrent()
	}
	g.engine.machine.Descend(state, &g.factors.Outer, kernel.Rule(rule), up, down)
	return nil
}
