package report

import (
	"fmt"
	"html/template"
	"image"
	"image/color"
	"math"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/workflow"
)

// heatMap is a matrix laid out for the template: a square of heatSide, with labels in the margins before it.
type heatMap struct {
	Title, Scale string
	Image        template.URL
	Labels       []tick
}

const heatSide = 300

func newHeatMap(m workflow.Matrix) (heatMap, error) {
	const mostLabels, mostLetters = 30, 16
	size := len(m.Names)
	if size == 0 || len(m.Values) != size*size {
		return heatMap{}, errors.Errorf("the matrix %q has %d names and %d values", m.Title, size, len(m.Values))
	}
	largest := 0.0
	for _, value := range m.Values {
		if isFinite(value, 0) {
			largest = max(largest, math.Abs(value))
		}
	}
	cells := image.NewNRGBA(image.Rect(0, 0, size, size))
	for at, value := range m.Values {
		if isFinite(value, 0) && value != 0 {
			cells.SetNRGBA(at%size, at/size, heat(value/largest))
		}
	}
	h := heatMap{Title: m.Title, Scale: fmt.Sprintf("%.3g", largest)}
	for i := 0; i < size; i += 1 + (size-1)/mostLabels {
		at := coordinate(heatSide * (float64(i) + 0.5) / float64(size))
		h.Labels = append(h.Labels, tick{At: at, Label: cut(m.Names[i], mostLetters), Whole: m.Names[i]})
	}
	var err error
	h.Image, err = imageURL(cells)
	return h, err
}

// heat is blue for a share above 0 and orange for one below, and fades to the page's own colour.
func heat(share float64) color.NRGBA {
	opacity := uint8(math.Round(255 * math.Abs(share)))
	if share < 0 {
		return color.NRGBA{R: 0xe0, G: 0x7b, B: 0x1a, A: opacity}
	}
	return color.NRGBA{R: 0x2b, G: 0x6c, B: 0xd4, A: opacity}
}
