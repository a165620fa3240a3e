package workflow

import (
	"slices"
	"sync"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/models"
)

// Model is a trained model that answers in the user's terms. Any number of goroutines may ask it at once.
// A question that its kind has no answer to gives an [UnableError].
type Model struct {
	// Core is the model on unit values.
	Core models.Model

	path      string // of the file that it was loaded from
	schema    *dataset.Schema
	answerers []any // asked in this order
}

// Load reads a model of any kind.
func Load(path string) (*Model, error) {
	core, err := models.Load(path)
	if err != nil {
		return nil, err
	}
	model := Wrap(core)
	model.path = path
	return model, nil
}

// Wrap returns a Model that asks core. A core without a schema takes columns by position, and as they are.
func Wrap(core models.Model) *Model {
	answerers := []any{core}
	adapters.RLock()
	registered := adapters.list
	adapters.RUnlock()
	for _, adapt := range slices.Backward(registered) {
		adapter := adapt(core)
		if adapter != nil {
			answerers = append(answerers, adapter)
		}
	}
	encoded := Encode(core)
	return &Model{Core: core, schema: encoded.Schema, answerers: append(answerers, encoded)}
}

// Schema returns the model's columns and classes.
func (m *Model) Schema() *dataset.Schema { return m.schema }

// Path is the file that the model was loaded from, or "".
func (m *Model) Path() string { return m.path }

// Save writes the model to a safetensors file. If it fails, any file already there stays as it was.
func (m *Model) Save(path string) error { return models.Save(path, m.Core) }

var adapters struct {
	sync.RWMutex
	list []func(models.Model) any
}

// Register gives models of type M an adapter, which is any value with some of this package's interfaces, such
// as [Predictor]. It serves a model that cannot have those methods itself. Call it from an init function.
// Later adapters are asked first.
func Register[M models.Model](adapt func(M) any) {
	adapters.Lock()
	defer adapters.Unlock()
	adapters.list = append(adapters.list, func(model models.Model) any {
		wanted, ok := model.(M)
		if !ok {
			return nil
		}
		return adapt(wanted)
	})
}

// As returns whichever answers for the model with the interface I: its core, an adapter, or [Encoded].
func As[I any](m *Model) (answerer I, ok bool) {
	for _, candidate := range m.answerers {
		answerer, ok = candidate.(I)
		if ok {
			break
		}
	}
	return answerer, ok
}

// ask puts a question to whichever has the interface I. ability completes "it cannot ...".
func ask[I, Answer any](m *Model, ability string, question func(I) (Answer, error)) (answer Answer, err error) {
	answerer, ok := As[I](m)
	if ok {
		answer, err = question(answerer)
	} else {
		err = unable(m.Core, ability)
	}
	return answer, m.naming(err)
}

// naming puts the model's file before an error that is about the model.
func (m *Model) naming(err error) error {
	var lack *UnableError
	if m.path != "" && errors.As(err, &lack) {
		return errors.Wrap(err, m.path)
	}
	return err
}

func unable(model models.Model, ability string) error {
	return &UnableError{Kind: model.Kind(), Ability: ability}
}
