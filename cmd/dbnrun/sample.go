package main

import (
	"path/filepath"
	"strings"

	"github.com/deepbelief/deepbelief/pictures"
	"github.com/deepbelief/deepbelief/workflow"
)

type sampleCommand struct {
	modelArgument
	Out string `placeholder:"FILE" help:"A .png, .gif, .csv or .npy file (default: CSV on standard output)."`
	workflow.Sampling
}

func (sampleCommand) Help() string {
	return `Pictures show the means of the pixels. Tables hold sampled values, in the training file's own units.
A .gif shows the chains wandering, with their free energy beside them.

Examples:

	dbnrun sample dbn.safetensors --out digits.png
	dbnrun sample dbn.safetensors --label 7 --count 20 --out sevens.npy`
}

func (s sampleCommand) Run(c *console) error {
	if err := checkOutput(s.Out, append([]string{".png", ".gif"}, workflow.TableExtensions()...), s.Model); err != nil {
		return err
	}
	model, err := workflow.Load(s.Model)
	if err != nil {
		return err
	}
	switch strings.ToLower(filepath.Ext(s.Out)) {
	case ".png":
		return s.draw(c, model)
	case ".gif":
		return s.animate(c, model)
	}
	table, err := model.Sample(c.ctx, s.Sampling)
	if err != nil {
		return err
	}
	return c.writeTable(table, s.Out)
}

func (s sampleCommand) draw(c *console, model *workflow.Model) error {
	sheet, err := model.DrawSamples(c.ctx, s.Sampling)
	if err != nil {
		return err
	}
	if err := pictures.SavePNG(s.Out, sheet.Image); err != nil {
		return err
	}
	return c.print(result{{"rows", sheet.Count}, {"out", s.Out}})
}

func (s sampleCommand) animate(c *console, model *workflow.Model) error {
	animation, err := model.Animate(c.ctx, s.Sampling)
	if err != nil {
		return err
	}
	if err := pictures.SaveGIF(s.Out, animation.GIF); err != nil {
		return err
	}
	return c.print(result{{"rows", animation.Count}, {"out", s.Out}})
}
