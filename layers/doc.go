// Package layers provides pieces that add themselves to a Gorgonia graph.
//
// A [Machine] is two sides of units and the [Coupling] between them. Its Gibbs step, its temperature,
// its annealing [Path] and its learning rule are written once, so a new kind of Boltzmann machine is a new
// Coupling. An [RBM] is a Machine with a [Full] one, and a [Memory] an RBM with a label.
//
// [Dense], [Stack], [RBM], [Memory] and [DBN] have Fwd and Learnables in Gorgonia's manner, so they can sit
// under or over any other layer and be trained by gorgonia.Grad. The other methods return a node alone, and
// leave any error with the [graph.Builder], so that a Gibbs chain reads like its formulas.
//
// The models in package models make their own layers, bound to their own parameters.
package layers
