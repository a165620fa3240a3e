// Package ops provides the custom Gorgonia ops that Boltzmann machines are built from:
// affine maps with an activation, samplers, free energies and phase statistics.
//
// Each op is a method of an [Engine], which supplies the threads and the kernels, and
// adds one node to the graph that its inputs belong to. The nodes run on an ordinary
// TapeMachine or LispMachine beside Gorgonia's own. [Engine.Apply] adds an op of your own.
//
// Rows are cases, and results are float32 except for energies, which are float64. A float64 input is rounded.
// An op owns its output and rewrites all of it on every run. It never writes to an input.
package ops
