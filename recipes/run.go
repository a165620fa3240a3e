package recipes

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/trainers"
	"github.com/deepbelief/deepbelief/workflow"
)

// Options say where a recipe runs, and override its keys. The zero value runs it as it is written.
type Options struct {
	Data   string `placeholder:"DIR" help:"The folder that holds the recipe's data files (default: the current one, or else the data set that the recipe fetches)."`
	Dir    string `name:"out" placeholder:"DIR" help:"The folder for the model, metrics and pictures (default: named after the recipe)."`
	Start  string `placeholder:"MODEL" help:"An RBM or a DBN that the recipe's stages build on."`
	Epochs *int   `placeholder:"N" help:"Epochs of every stage, to try a recipe out quickly."`
	// Training's Out is not used: the model is model.safetensors in Dir.
	workflow.Training   `group:"Training"`
	workflow.Likelihood `group:"Likelihood"`
}

func (o Options) check() error {
	epochs := *cmp.Or(o.Epochs, new(1))
	return cmp.Or(trainers.Require(epochs >= 1, "epochs", epochs, "at least 1"), o.Training.Check(), o.Likelihood.Check())
}

// Run carries out the recipe. It writes the model, metrics and pictures to a folder, and returns the
// model with its figures on the test set.
func (r *Recipe) Run(ctx context.Context, o Options) (*workflow.Model, workflow.Summary, error) {
	job, err := r.Prepare(ctx, o)
	if err != nil {
		return nil, workflow.Summary{}, err
	}
	return job.Run(ctx)
}

// Check reports a setting that is out of range.
func (r *Recipe) Check() error {
	err := cmp.Or(r.Training.Check(), r.checkTables(), r.design().Check(), r.Evaluate.Check())
	if err == nil && r.Data.Source != "" {
		err = checkSource(r.Data.Source)
	}
	if err == nil && r.Evaluate.Find && r.Data.Test == "" {
		err = errors.New("the likelihood needs a test file; set test under [data]")
	}
	if err != nil {
		return &KeyError{Recipe: r.Name, Err: err}
	}
	return nil
}

// KeyError is a fault in a recipe's own settings.
type KeyError struct {
	Recipe string
	Err    error
}

func (e *KeyError) Error() string { return e.Recipe + ": " + e.Err.Error() }

// Unwrap returns Err.
func (e *KeyError) Unwrap() error { return e.Err }

// with returns a copy of the recipe in which the options have overridden its keys.
func (r Recipe) with(o Options) (*Recipe, error) {
	r.Columns = r.Data.Columns
	r.setEpochs(o.Epochs)
	o.Seed = cmp.Or(o.Seed, r.Seed)
	o.Precision = cmp.Or(o.Precision, r.Precision)
	o.Validation = cmp.Or(o.Validation, r.Validation)
	r.Training = o.Training
	r.Evaluate = workflow.Likelihood{
		Find:            o.Find || r.Evaluate.Find,
		LogZMethod:      cmp.Or(o.LogZMethod, r.Evaluate.LogZMethod),
		AISRuns:         cmp.Or(o.AISRuns, r.Evaluate.AISRuns),
		AISTemperatures: cmp.Or(o.AISTemperatures, r.Evaluate.AISTemperatures),
		BoundSamples:    cmp.Or(o.BoundSamples, r.Evaluate.BoundSamples),
	}
	if o.Start == "" {
		return &r, nil
	}
	start, err := workflow.Load(o.Start)
	r.Below = start
	return &r, err
}

// setEpochs gives copies of the stages that many epochs, unless it is nil.
func (r *Recipe) setEpochs(epochs *int) {
	if epochs == nil {
		return
	}
	r.Layers = slices.Clone(r.Layers)
	for i := range r.Layers {
		r.Layers[i].Epochs = epochs
	}
	r.UpDown = slices.Clone(r.UpDown)
	for i := range r.UpDown {
		r.UpDown[i].Epochs = epochs
	}
	if r.Joint != nil {
		r.Joint = new(*r.Joint)
		r.Joint.Epochs = epochs
	}
	r.Conv = slices.Clone(r.Conv)
	for i := range r.Conv {
		r.Conv[i].Epochs = epochs
	}
	if r.Sequence != nil {
		r.Sequence = new(*r.Sequence)
		r.Sequence.Epochs = epochs
	}
	if r.Finetune != nil {
		r.Finetune = new(*r.Finetune)
		r.Finetune.Epochs = epochs
	}
}

// Job is a run that has been checked, and whose data has been read.
type Job struct {
	training   *workflow.Job
	test       *workflow.Data // nil without a test set
	evaluation workflow.Evaluation
	dir        string
	log        *metricsLog
}

// Prepare is the first half of Run. It reads the test set too, so that a fault in it does not wait for the end of training.
func (r *Recipe) Prepare(ctx context.Context, o Options) (*Job, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	r, err := r.with(o)
	if err != nil {
		return nil, err
	}
	if err := r.Check(); err != nil {
		return nil, err
	}
	if o.Data == "" {
		o.Data, err = r.Data.folder(ctx)
		if err != nil {
			return nil, err
		}
	}
	dir := cmp.Or(o.Dir, strings.TrimSuffix(filepath.Base(r.Name), filepath.Ext(r.Name)))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, errors.WithStack(err)
	}
	job := &Job{
		evaluation: workflow.Evaluation{Seed: r.Seed, Likelihood: r.Evaluate},
		dir:        dir,
		log:        &metricsLog{path: filepath.Join(dir, "metrics.jsonl")},
	}
	r.Out = filepath.Join(dir, "model.safetensors")
	r.AfterGreedy = func(ctx context.Context, stack *workflow.Model) error {
		_, err := job.measure(ctx, "greedy", stack, workflow.Evaluation{})
		return err
	}
	train, test := r.Data.in(o.Data)
	job.training, err = workflow.Prepare(ctx, train, r.design(), r.Training)
	if err != nil {
		return nil, err
	}
	if test.Path == "" {
		return job, nil
	}
	test, err = test.For(job.training.Plan.Schema).InMemory(ctx)
	if err == nil {
		_, err = test.Encode(ctx, job.training.Plan.Schema)
	}
	if err != nil {
		job.training.Abandon()
		return nil, err
	}
	job.test = &test
	return job, nil
}

// Run is the second half of [Recipe.Run]. Call it once.
func (j *Job) Run(ctx context.Context) (*workflow.Model, workflow.Summary, error) {
	defer j.log.abandon()
	model, err := j.training.Run(workflow.WithListener(ctx, workflow.Listener{Epoch: j.log.epoch}))
	if err != nil {
		return nil, workflow.Summary{}, err
	}
	summary := j.training.Summary()
	figures, err := j.measure(ctx, "final", model, j.evaluation)
	if err != nil {
		return model, summary, err
	}
	// A fact of the test rows, such as their dead units, takes the place of the training rows'.
	summary.Facts = slices.DeleteFunc(summary.Facts, func(trained workflow.Fact) bool {
		return slices.ContainsFunc(figures.Facts, func(tested workflow.Fact) bool { return tested.Name == trained.Name })
	})
	summary.Add(figures)
	if err := j.log.finish(filepath.Join(j.dir, "curves.png")); err != nil {
		return model, summary, err
	}
	return model, summary, j.savePictures(ctx, model)
}

// measure evaluates a model on the test set, if there is one, and logs the figures.
func (j *Job) measure(
	ctx context.Context, stage string, model *workflow.Model, how workflow.Evaluation,
) (workflow.Summary, error) {
	if j.test == nil {
		return workflow.Summary{}, nil
	}
	figures, err := model.Evaluate(ctx, *j.test, how)
	if err == nil {
		j.log.write(map[string]any{"stage": stage, "test": figures.Map()})
	}
	return figures, err
}
