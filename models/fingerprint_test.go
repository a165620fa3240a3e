package models_test

import (
	"slices"
	"testing"

	"github.com/deepbelief/deepbelief/internal/oracle"
	"github.com/deepbelief/deepbelief/models"
)

func TestFingerprintKnowsItsRowsAgain(t *testing.T) {
	for seed := range uint64(20) {
		all := models.HashRows(oracle.Coins(seed, 0.5, 10_000, 40))
		own, others := all[:5000], all[5000:]
		fingerprint := own.Fingerprint()
		reversed := slices.Clone(own)
		slices.Reverse(reversed)
		got := []models.Overlap{
			fingerprint.Compare(own), fingerprint.Compare(reversed), fingerprint.Compare(own[:1500]),
			fingerprint.Compare(all), fingerprint.Compare(others), fingerprint.Compare(own[:1]),
		}
		want := []models.Overlap{
			models.SameOrder, models.SameRows, models.SomeRows, models.SomeRows, models.NoneFound, models.NoneFound,
		}
		if !slices.Equal(got, want) {
			t.Errorf("seed %d: the overlaps are %v; want %v", seed, got, want)
		}
	}
}

func TestPercentileInterpolates(t *testing.T) {
	q := models.NewQuantiles([]float64{40, 0, 20, 10, 30})
	got := []float64{q.Percentile(-1), q.Percentile(15), q.Percentile(41)}
	oracle.Near(t, "percentiles", got, []float64{0, 37.5, 100}, 1e-9)
}
