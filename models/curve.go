package models

import "strconv"

// MaxCurvePoints is the most epochs that a [Curve] keeps.
const MaxCurvePoints = 64

// Curve is a stage's metrics at some of its epochs.
type Curve struct {
	// Epochs rises, and counts from 1.
	Epochs []int `json:"epochs"`
	// Metrics has a value for each of those epochs, by the metric's name.
	Metrics map[string][]float64 `json:"metrics"`
}

// NewCurve thins the metrics of every epoch. It keeps the first, the last, the epoch whose model was kept, and
// others evenly between, to five digits. It leaves out a metric that one of those lacks, and is nil if none is left.
func NewCurve(epochs []map[string]float64, kept int) *Curve {
	curve := &Curve{Metrics: map[string][]float64{}}
	const fixed = 3 // the first, the last and the kept
	stride := 1 + len(epochs)/(MaxCurvePoints-fixed)
	for i, metrics := range epochs {
		epoch := i + 1
		if epoch%stride != 0 && epoch != 1 && epoch != kept && epoch != len(epochs) {
			continue
		}
		curve.Epochs = append(curve.Epochs, epoch)
		for name, value := range metrics {
			short, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 5, 64), 64) // it has just been printed
			curve.Metrics[name] = append(curve.Metrics[name], short)
		}
	}
	for name, values := range curve.Metrics {
		if len(values) != len(curve.Epochs) {
			delete(curve.Metrics, name)
		}
	}
	if len(curve.Metrics) == 0 {
		return nil
	}
	return curve
}
