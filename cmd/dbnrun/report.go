package main

import (
	"github.com/deepbelief/deepbelief/report"
	"github.com/deepbelief/deepbelief/workflow"
)

type reportCommand struct {
	modelArgument
	labelledFlags
	sparseFlags
	Out string `required:"" placeholder:"FILE.html" help:"The page to write."`
	workflow.Evaluation
}

func (reportCommand) Help() string {
	return `The page gives a verdict, and then learning curves, samples beside the data, calibration and whatever else
the model can show. It is one file, with no scripts. Give it rows that the model was not trained on.

Example:

	dbnrun report rbm.safetensors --data test.csv --out report.html`
}

func (r reportCommand) Run(c *console) error {
	if err := checkOutput(r.Out, []string{".html", ".htm", ""}, r.Model, r.Data, r.Labels); err != nil {
		return err
	}
	model, err := workflow.Load(r.Model)
	if err != nil {
		return err
	}
	page, err := report.New(c.ctx, model, r.apply(r.data()), r.Evaluation)
	if err != nil {
		return err
	}
	if err := page.Save(r.Out); err != nil {
		return err
	}
	s := workflow.Summary{Verdict: page.Figures.Verdict}
	s.AddFact("out", r.Out)
	return c.printSummary(s)
}
