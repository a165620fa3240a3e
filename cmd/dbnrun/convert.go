package main

import (
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/workflow"
)

type importCommand struct {
	Weights string `arg:"" help:"An .npz file with the arrays weights (visible × hidden), visible_bias and hidden_bias."`
	Out     string `required:"" placeholder:"MODEL" help:"The model file to write."`
}

func (importCommand) Help() string {
	return `The units are binary.

Example:

	dbnrun import weights.npz --out rbm.safetensors`
}

func (i importCommand) Run(c *console) error {
	if err := workflow.CheckModelOutput(i.Out, i.Weights); err != nil {
		return err
	}
	model, err := workflow.Import(i.Weights)
	if err != nil {
		return err
	}
	if err := model.Save(i.Out); err != nil {
		return err
	}
	return c.print(result{{"model", i.Out}, {"layers", models.Layers(model.Core)}})
}

type exportCommand struct {
	modelArgument
	Out string `required:"" placeholder:"FILE" help:"An .npz file, which gets the parameters, or an .onnx file, which gets a graph with the scaling built in."`
}

func (exportCommand) Help() string {
	return `Examples:

	dbnrun export rbm.safetensors --out weights.npz
	dbnrun export classifier.safetensors --out classifier.onnx`
}

func (e exportCommand) Run(c *console) error {
	model, err := workflow.Load(e.Model)
	if err != nil {
		return err
	}
	if err := model.Export(e.Out); err != nil {
		return err
	}
	return c.print(result{{"out", e.Out}})
}
