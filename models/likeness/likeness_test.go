package likeness

import (
	"math/rand/v2"
	"testing"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/oracle"
	"github.com/deepbelief/deepbelief/units"
)

const rows, width = 400, 60

// clusters draws rows of which that share lie around one pattern, and the rest around its opposite.
func clusters(seed uint64, share float64) *tensor.Dense {
	random, drawn := rand.New(rand.NewPCG(seed, 0)), dense.New(rows, width)
	for _, row := range rowsOf(drawn) {
		inFirst := random.Float64() < share
		for i := range row {
			isFlipped := random.Float64() < 0.2
			if (i%2 == 0) == inFirst != isFlipped {
				row[i] = 1
			}
		}
	}
	return drawn
}

func TestSamplesAreToldFromCopiesAndFromWrongShares(t *testing.T) {
	compare := func(sampled *tensor.Dense) *Comparison {
		return oracle.Must(Compare(t.Context(), clusters(1, 0.3), sampled, units.Binary(width)))
	}
	fair := compare(clusters(2, 0.3))
	oracle.Close(t, "the real half of AATS", fair.RealAATS, 0.5, 0.07)
	oracle.Close(t, "the sampled half", fair.SampledAATS, 0.5, 0.07)
	oracle.Close(t, "the pair correlation", fair.PairCorrelation, 1, 0.03)
	oracle.Close(t, "the distance", fair.ComponentDistance, fair.ChanceDistance, 0.04)

	copies := compare(clusters(1, 0.3))
	oracle.Close(t, "the copies' AATS", copies.RealAATS+copies.SampledAATS, 0, 0)
	if fair.IsCopying() || !copies.IsCopying() {
		t.Errorf("fair samples copy: %v; copies do: %v", fair.IsCopying(), copies.IsCopying())
	}
	oracle.Close(t, "the distance of wrong shares", compare(clusters(2, 0.8)).ComponentDistance, 0.5, 0.07)
}
