package models_test

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/oracle"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/units"
)

// gated is a caller's own kind: an RBM, with a tensor of any shape beside it.
type gated struct {
	*models.RBM
	gate *tensor.Dense
	id   uint64
}

type gatedDetails struct {
	Shape []int
	ID    uint64
}

func (gated) Kind() string { return "gated" }

func (g gated) Parameters() []models.Parameter {
	return append(g.RBM.Parameters(), models.Parameter{Name: "gate", Value: g.gate})
}

func (g gated) Architecture() models.Architecture {
	a := g.RBM.Architecture()
	a.Details = gatedDetails{Shape: g.gate.Shape(), ID: g.id}
	return a
}

func init() {
	models.Register("gated", func(s models.Stored) (gated, error) {
		var details gatedDetails
		err := s.ReadDetails(&details)
		return gated{s.RBM("", s.Layers[0], s.Layers[1], s.Classes), dense.New(details.Shape...), details.ID}, err
	})
}

func TestOwnKindComesBackWithTensorsOfAnyRank(t *testing.T) {
	for _, shape := range [][]int{{}, {1}, {2, 3}, {2, 1, 3, 2}} {
		saved := gated{smallDBN().Top, dense.New(shape...), 1<<63 + 1}
		for i := range saved.gate.Float32s() {
			saved.gate.Float32s()[i] = float32(i) + 0.5
		}
		loaded := oracle.Must(models.Read(bytes.NewReader(encoded(t, saved)))).(gated)
		if !slices.Equal(loaded.gate.Float32s(), saved.gate.Float32s()) || loaded.gate.Dims() != len(shape) {
			t.Errorf("shape %v: the gate came back as %v", shape, loaded.gate)
		}
		if loaded.id != saved.id || !bytes.Equal(encoded(t, loaded), encoded(t, saved)) {
			t.Errorf("shape %v: the model changed", shape)
		}
	}
}

type unnamed struct{ *models.RBM }

type unregistered struct{ *models.RBM }

func (unregistered) Kind() string { return "unregistered" }

func TestSaveRefusesWhatWouldNotComeBack(t *testing.T) {
	oracle.Fails(t, models.Write(io.Discard, unnamed{smallDBN().Top}), "would load as a *models.RBM")
	oracle.Fails(t, models.Write(io.Discard, unregistered{smallDBN().Top}), "models.Register")
}

// lazy is a unit that changes Bernoulli's behaviour, and forgets to change its name.
type lazy struct{ units.Bernoulli }

func (lazy) LogBase(state []float32) float64 { return -float64(state[0]) }

func TestSaveRefusesAUnitThatWouldLoadAsAnother(t *testing.T) {
	rbm := oracle.Must(models.NewRBM(units.Side{lazy{2}}, units.Binary(2), 1))
	oracle.Fails(t, models.Write(io.Discard, rbm), "lazy")
}
