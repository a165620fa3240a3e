package likelihood

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/deepbelief/deepbelief/models"
)

// alongTrajectory finds log Z from several independent populations, whose spread gives the interval.
func alongTrajectory(ctx context.Context, rbm *models.RBM, s Settings) (Estimate, error) {
	const populations = 4
	size := 16 * cmp.Or(s.Runs, 64)
	found := make([]float64, populations)
	for i := range found {
		p, err := rbm.Climb(ctx, size, s.Seed*populations+uint64(i))
		if err != nil {
			return Estimate{}, err
		}
		found[i] = p.LogZ
	}
	logZ := logMeanExp(found)
	margin := stat.StdDev(found, nil) / math.Sqrt(populations) * distuv.StudentsT{Sigma: 1, Nu: populations - 1}.Quantile(0.975)
	return Estimate{LogZ: logZ, Method: Trajectory, Interval: [2]float64{logZ - margin, logZ + margin}, Reverse: logZ}, nil
}
