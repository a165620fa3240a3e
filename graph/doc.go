// Package graph builds, compiles, runs and draws Gorgonia expression graphs.
//
// A [Builder] adds nodes to a graph and keeps the first error, so that a model reads like
// its formulas. A [Program] is a graph that is compiled once for each batch size.
//
// This package and package ops are the only ones that run a Gorgonia machine, and so the only ones
// that have to know its ways of going wrong.
package graph
