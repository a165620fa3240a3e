package models

import (
	"context"

	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// Thought is what the associative memory holds at one moment, for each chain.
type Thought struct {
	Step int
	// Rows is a down-pass from the memory's state, and FreeEnergy that state's free energy.
	Rows       *tensor.Dense
	FreeEnergy []float64
}

// MaxThoughts is the most moments that Wander returns.
const MaxThoughts = 1000

// Wander looks into the network's mind. It runs Generate's chains, and makes a down-pass at
// their start and after every so many steps.
func (d *DBN) Wander(ctx context.Context, g Generation, every int) ([]Thought, error) {
	chain, err := d.memoryChain(ctx, &g)
	if err != nil {
		return nil, err
	}
	if every < 1 || g.Steps/every >= MaxThoughts || (g.Steps/every+1)*g.Count > MaxGenerated/d.Inputs().Size() {
		return nil, errors.Errorf("%d chains shown every %d of %d steps are past the limit of %d moments or %d cells",
			g.Count, every, g.Steps, MaxThoughts, MaxGenerated)
	}
	var thoughts []Thought
	for step := 0; ; step += every {
		t := Thought{Step: step}
		if t.Rows, err = d.downPass(chain, g); err != nil {
			return nil, err
		}
		if t.FreeEnergy, err = d.Top.FreeEnergy(chain.state); err != nil {
			return nil, err
		}
		if thoughts = append(thoughts, t); step+every > g.Steps {
			return thoughts, nil
		}
		if err := chain.Run(ctx, every); err != nil {
			return nil, err
		}
	}
}
