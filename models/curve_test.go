package models_test

import (
	"slices"
	"testing"

	"github.com/deepbelief/deepbelief/models"
)

func TestCurveIsBoundedAndKeepsTheEpochsThatMatter(t *testing.T) {
	for _, count := range []int{1, 2, 60, 61, 62, 121, 1000, 12345} {
		epochs := make([]map[string]float64, count)
		for i := range epochs {
			epochs[i] = map[string]float64{"epoch": float64(i + 1)}
		}
		kept := 1 + count/3
		curve := models.NewCurve(epochs, kept)
		if len(curve.Epochs) > models.MaxCurvePoints || len(curve.Epochs) < min(count, models.MaxCurvePoints/3) {
			t.Errorf("%d epochs give %d points", count, len(curve.Epochs))
		}
		for _, epoch := range []int{1, kept, count} {
			at := slices.Index(curve.Epochs, epoch)
			if at < 0 || curve.Metrics["epoch"][at] != float64(epoch) {
				t.Errorf("of %d epochs, %d is lost", count, epoch)
			}
		}
	}
}
