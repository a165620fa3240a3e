package main

import "github.com/deepbelief/deepbelief/workflow"

type trainSequenceCommand struct {
	dataFlags `set:"data=A table with one time step in each row."`
	workflow.Sequence
	trainFlags
}

func (trainSequenceCommand) Help() string {
	return `"predict" then gives each row's forecast from the rows before it, "complete" fills blank rows at the end
with forecasts of several steps, and "sample --data" continues each sequence.

Examples:

	dbnrun train sequence --data walks.csv --order 3 --sequence-column walk --out walk.safetensors
	dbnrun train sequence --data sales.csv --order 7 --context price,holiday --out sales.safetensors`
}

func (t trainSequenceCommand) Run(c *console) error { return t.train(c, t.data(), t.Sequence) }
