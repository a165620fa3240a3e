package kernel

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/deepbelief/deepbelief/internal/kernel/spec"
)

var goUnits = unitRoutines{
	linear:           linearGo,
	product:          productGo,
	quotient:         quotientGo,
	squareRoot:       squareRootGo,
	mix:              mixGo,
	logisticBackward: logisticBackwardGo,
	log:              logGo,
	wideSum:          wideSumGo,
	wideDot:          wideDotGo,
	greatest:         greatestGo,
	logMixture:       logMixtureGo,
	dropout:          dropoutGo,
	binomial:         binomialGo,
	normal:           normalGo,
	tail:             tailGo,
	drawTail:         drawTailGo,
	toPanel:          toPanelGo,
	fromPanel:        fromPanelGo,
	softmaxPanel:     softmaxPanelGo,
	choose:           chooseGo,
}

func linearGo(dst, src []float32, slope, offset float32) {
	for i, x := range src {
		dst[i] = slope*x + offset
	}
}

func productGo(dst, x, y []float32) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

func quotientGo(dst, x, y []float32) {
	for i := range dst {
		dst[i] = x[i] / y[i]
	}
}

func squareRootGo(dst, src []float32) {
	for i, x := range src {
		dst[i] = float32(math.Sqrt(float64(x)))
	}
}

func mixGo(dst, share, x, y []float32) {
	for i, s := range share {
		dst[i] = s*x[i] + (1-s)*y[i]
	}
}

func logisticBackwardGo(dst, grad, mean []float32) {
	for i, m := range mean {
		dst[i] = grad[i] * m * (1 - m)
	}
}

func logGo(dst, src []float32) {
	for i, x := range src {
		dst[i] = float32(math.Log(float64(x)))
	}
}

func wideSumGo(src []float32) (sum float64) {
	for _, x := range src {
		sum += float64(x)
	}
	return sum
}

func wideDotGo(x, y []float32) (sum float64) {
	for i := range x {
		sum += float64(x[i]) * float64(y[i])
	}
	return sum
}

func largestGo(src []float32) float32 {
	largest := src[0]
	for _, x := range src[1:] {
		if x > largest {
			largest = x
		}
	}
	return largest
}

func greatestGo(dst, src []float32, rows int) {
	copy(dst, src)
	for r := 1; r < rows; r++ {
		for c, x := range src[r*len(dst):][:len(dst)] {
			dst[c] = max(dst[c], x)
		}
	}
}

func logMixtureGo(p, q, factors []float32, rows int) (sum float64) {
	for c := range tile {
		product := 1.0
		for i := c; i < rows*tile; i += tile {
			product *= float64(q[i] + p[i]*factors[i])
		}
		sum += math.Log(product)
	}
	return sum
}

func dropoutGo(dst, src []float32, keep, scale float32, position, key0, key1 uint32) {
	for i, x := range src {
		dst[i] = 0
		if uniformAt(position+uint32(i), key0, key1) < keep {
			dst[i] = x * scale
		}
	}
}

func binomialGo(dst, p []float32, trials int, position, key0, key1 uint32) {
	for i, chance := range p {
		dst[i] = 0
		for trial := range uint32(trials) {
			if uniformAt(position+uint32(i), key0, key1+trial*spec.TrialStep) < chance {
				dst[i]++
			}
		}
	}
}

func normalGo(dst []float32, position, key0, key1 uint32) {
	for i := range dst {
		dst[i] = float32(mathext.NormalQuantile(float64(uniformAt(position+uint32(i), key0, key1))))
	}
}

func tailOf(cut float64) (logMass, mean, variance float64) {
	if cut > spec.FarCut {
		// Laplace's continued fraction: mean = 1/(cut + 2/(cut + 3/(cut + …))).
		rest := 0.0
		for n := 20.0; n > 1; n-- {
			rest = n / (cut + rest)
		}
		mean = 1 / (cut + rest)
		return -math.Log(cut + mean), mean, mean * (rest - mean)
	}
	logMass = cut*cut/2 + math.Log(math.SqrtPi/math.Sqrt2*math.Erfc(cut/math.Sqrt2))
	hazard := math.Exp(-logMass)
	mean = hazard - cut
	return logMass, mean, 1 - hazard*mean
}

func tailGo(logMasses, means, variances, cuts []float32) {
	for i, cut := range cuts {
		logMass, mean, variance := tailOf(float64(cut))
		logMasses[i], means[i], variances[i] = float32(logMass), float32(mean), float32(variance)
	}
}

// drawTailOf returns the t that leaves the share u of the tail above it.
func drawTailOf(cut, u float64) float64 {
	switch {
	case math.IsNaN(cut):
		return cut
	case cut > spec.FarCut:
		_, mean, _ := tailOf(cut)
		hazard, twice := cut+mean, -2*math.Log(u)
		return twice / (hazard + math.Sqrt(hazard*hazard+hazard*mean*twice))
	}
	return max(-mathext.NormalQuantile(u*math.Erfc(cut/math.Sqrt2)/2)-cut, 0)
}

func drawTailGo(dst, cuts []float32, position, key0, key1 uint32) {
	for i, cut := range cuts {
		dst[i] = float32(drawTailOf(float64(cut), float64(uniformAt(position+uint32(i), key0, key1))))
	}
}

func toPanelGo(panel, row []float32, starts []uint32, states int) {
	for g, start := range starts {
		for k, x := range row[start:][:states] {
			panel[k*block+g] = x
		}
	}
}

func fromPanelGo(row, panel []float32, starts []uint32, states int) {
	for g, start := range starts {
		for k := range states {
			row[int(start)+k] = panel[k*block+g]
		}
	}
}

func softmaxPanelGo(panel, widths, largest, total []float32, _ int) {
	for g, width := range widths {
		end := int(width) * block
		largest[g], total[g] = panel[g], 0
		for i := g; i < end; i += block {
			largest[g] = max(largest[g], panel[i])
		}
		for i := g; i < end; i += block {
			panel[i] = float32(expOf(float64(panel[i] - largest[g])))
			total[g] += panel[i]
		}
		for i := g; i < end; i += block {
			panel[i] /= total[g]
		}
	}
}

func chooseGo(chosen, panel, widths []float32, starts []uint32, _ int, position, key0, key1 uint32) {
	for g, width := range widths {
		end := int(width) * block
		var total, sum float32
		for i := g; i < end; i += block {
			total += panel[i]
		}
		target := uniformAt(position+starts[g], key0, key1) * total
		chosen[g] = 0
		for i := g; i < end; i += block {
			sum += panel[i]
			if !(target < sum) {
				chosen[g]++
			}
		}
	}
}
