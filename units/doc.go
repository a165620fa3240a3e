// Package units defines the kinds of unit that a layer can be made of.
//
// Given its total input x, a group of units is in state s with probability
//
//	p(s | x) = exp(LogBase(s) + s·x − LogPartition(x)).
//
// A [Group] supplies those two functions, the mean and a sampler. Free energy,
// Gibbs sampling and contrastive divergence are written once against that, so
// a new kind of unit is one new type. A [Side] is a list of groups.
// Further abilities, such as learned parameters, are optional interfaces, and
// package unitstest checks them all.
//
// Every method works on one case, held in slices of the group's size.
package units
