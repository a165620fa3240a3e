package ops

import (
	"slices"

	"gonum.org/v1/gonum/graph"
	"gorgonia.org/gorgonia"
)

// Optimise prepares a complete graph, of which only the wanted nodes will be read after a run. The
// values of other nodes become unspecified: an op that nothing needs does no work, and an op may do
// its reader's work as well as its own. A graph.Program calls it when it compiles.
func Optimise(g *gorgonia.ExprGraph, wanted gorgonia.Nodes) {
	uses := findUses(g, wanted)
	var running []*op
	for _, node := range g.AllNodes() {
		o := opOf(node)
		switch {
		case o == nil:
		case !uses.needed[node]:
			o.idle = true
		default:
			for _, fuse := range fusions {
				fuse(o, uses)
			}
			running = append(running, o)
		}
	}
	// A gradient by autodiff has no natural scale, so its graph keeps to floats.
	if !slices.ContainsFunc(running, func(o *op) bool { return o.differentiated }) {
		planBytes(running, uses)
	}
}

// fusions are tried in order on each needed op, with producers before their readers.
//
// In a fusion, the producer writes straight into its reader's result, and the reader becomes idle. The
// work is done at the producer's turn, because a built-in op may overwrite the producer's inputs after it.
var fusions = []func(producer *op, uses uses){shareMemory, fuseMean, fuseDraw}

// fuseMean lets a product apply the activation to each block while that is in the cache.
func fuseMean(producer *op, uses uses) {
	if producer.product == nil || producer.product.units != nil {
		return
	}
	mean := uses.onlyReader(producer.node)
	if mean == nil || mean.meanOf == nil {
		return
	}
	producer.product.units = mean.meanOf
	producer.product.writer = mean
	producer.unstored = true
	mean.idle = true
}

// uses says which nodes the wanted ones depend on, and what reads each.
type uses struct {
	wanted, needed map[*gorgonia.Node]bool
	readers        map[*gorgonia.Node]gorgonia.Nodes // only those that are needed
}

func findUses(g *gorgonia.ExprGraph, wanted gorgonia.Nodes) uses {
	u := uses{
		wanted:  map[*gorgonia.Node]bool{},
		needed:  map[*gorgonia.Node]bool{},
		readers: map[*gorgonia.Node]gorgonia.Nodes{},
	}
	for _, node := range wanted {
		u.wanted[node] = true
	}
	// A node comes after its inputs, so one pass backward reaches them all.
	for _, node := range slices.Backward(g.AllNodes()) {
		isStatement := node.Type() == nil // gorgonia.Read or Set
		if u.wanted[node] || isStatement || len(u.readers[node]) > 0 {
			u.needed[node] = true
			for _, input := range InputsOf(node) {
				u.readers[input] = append(u.readers[input], node)
			}
		}
	}
	return u
}

// onlyReader returns the op that reads node, if it is one of ours and nothing else needs the node's value.
// A built-in op runs whether it is needed or not, so it counts as a reader in any case.
func (u uses) onlyReader(node *gorgonia.Node) *op {
	if u.wanted[node] || len(u.readers[node]) != 1 || readByBuiltIn(node) {
		return nil
	}
	return opOf(u.readers[node][0])
}

// InputsOf returns the nodes that a node's op is applied to, in order.
func InputsOf(node *gorgonia.Node) gorgonia.Nodes { return listed(node.Graph().From(node.ID())) }

func readersOf(node *gorgonia.Node) gorgonia.Nodes { return listed(node.Graph().To(node.ID())) }

func listed(iterator graph.Nodes) (list gorgonia.Nodes) {
	for iterator != nil && iterator.Next() {
		list = append(list, iterator.Node().(*gorgonia.Node))
	}
	return list
}
