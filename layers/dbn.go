package layers

import "gorgonia.org/gorgonia"

// DBN is a deep belief net as a feed-forward layer: its recognition layers, and then its associative memory.
type DBN struct {
	Up  Stack
	Top Memory
}

// Fwd is the mean of the top layer, with any label units off.
func (d DBN) Fwd(x *gorgonia.Node) (*gorgonia.Node, error) {
	return forward(d.Top.Builder, x, d.Top.HiddenMean(d.Top.Join(d.Up.Mean(x), nil)))
}

// Learnables returns the parameters that Fwd depends on.
func (d DBN) Learnables() gorgonia.Nodes { return append(d.Up.Learnables(), d.Top.Learnables()...) }
