package main

import (
	"path/filepath"
	"strings"

	"github.com/deepbelief/deepbelief/pictures"
	"github.com/deepbelief/deepbelief/workflow"
)

type sampleCommand struct {
	modelArgument
	Out  string `placeholder:"FILE" help:"A .png, .gif, .csv, .npy or .fasta file (default: CSV, or FASTA for a family, on standard output)."`
	Data string `placeholder:"FILE" help:"For a sequence model, the sequences to continue by --count rows each."`
	workflow.Sampling
	workflow.Reading `group:"Reading the data"`
}

func (sampleCommand) Help() string {
	return `Pictures show the means of the pixels. Tables hold sampled values, in the training file's own units.
A .gif shows the chains wandering, with their free energy beside them.

Examples:

	dbnrun sample dbn.safetensors --out digits.png
	dbnrun sample dbn.safetensors --label 7 --count 20 --out sevens.npy
	dbnrun sample walk.safetensors --data start.csv --count 300 --out onward.csv
	dbnrun sample family.safetensors --temperature 0.7 --given 5=C --out designs.fasta`
}

func (s sampleCommand) Run(c *console) error {
	extensions := append(workflow.TableExtensions(), workflow.FASTAExtensions()...)
	if s.Data == "" {
		extensions = append([]string{".png", ".gif"}, extensions...)
	}
	if err := checkOutput(s.Out, extensions, s.Model, s.Data); err != nil {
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
	table, err := s.rows(c, model)
	if err != nil {
		return err
	}
	return c.writeTable(table, s.Out)
}

func (s sampleCommand) rows(c *console, model *workflow.Model) (*workflow.Table, error) {
	if s.Data == "" {
		return model.Sample(c.ctx, s.Sampling)
	}
	return model.Continue(c.ctx, workflow.Data{Path: s.Data, Reading: s.Reading}, s.Sampling)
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
