package trainers

import (
	"time"

	"github.com/pkg/errors"
)

// Hook is a caller's code in the training loop. Either function may be nil. An error ends the run, and is the
// cause of the error that the run returns.
type Hook struct {
	// AfterStep must not change the model.
	AfterStep func(Progress) error
	// AfterEpoch may change the model's parameters. It may return [ErrStop].
	AfterEpoch func(Report) error
}

// ErrStop makes an epoch the stage's last, if a Hook's AfterEpoch returns it.
// The stage then ends as usual, with no error.
var ErrStop = errors.New("stop training")

// Progress says how far a stage has come. In a [Stream], Epochs and Steps are 0.
type Progress struct {
	Stage         string
	Epoch, Epochs int // Epoch counts from 1
	Step, Steps   int // steps of the whole stage, done and in all
}

// Fraction is the share of the stage's steps that are done. In a [Stream] it is 1.
func (p Progress) Fraction() float64 {
	if p.Steps == 0 {
		return 1
	}
	return float64(p.Step) / float64(p.Steps)
}

// Report describes a finished epoch.
type Report struct {
	Progress
	// Duration is the time spent on the epoch's steps.
	Duration time.Duration
	// Metrics are measured on a fixed sample of up to 1,000 training rows. Those whose names
	// begin with "validation_" are measured on the held-out rows.
	Metrics Metrics
	// Last marks the stage's last epoch, which early stopping may bring forward.
	Last bool
	// Restored marks an epoch that was read from a checkpoint. The model is not in that epoch's state.
	// Only the trainer's OnEpoch gets these.
	Restored bool `json:"-"`
}

func (t *Trainer) afterStep(p Progress) error {
	if t.OnStep != nil {
		t.OnStep(p)
	}
	for _, hook := range t.Hooks {
		if hook.AfterStep == nil {
			continue
		}
		if err := hook.AfterStep(p); err != nil {
			return errors.Wrap(err, "hook")
		}
	}
	return nil
}

// afterEpoch calls every hook even if one asks to stop.
func (t *Trainer) afterEpoch(r Report) (stop error) {
	if t.OnEpoch != nil {
		t.OnEpoch(r)
	}
	for _, hook := range t.Hooks {
		if hook.AfterEpoch == nil {
			continue
		}
		err := hook.AfterEpoch(r)
		if errors.Is(err, ErrStop) {
			stop = err
		} else if err != nil {
			return errors.Wrap(err, "hook")
		}
	}
	return stop
}
