package workflow

import (
	"context"
	"image"

	"github.com/deepbelief/deepbelief/pictures"
)

// Exhibitor is a model that has sections of its own for a report. They follow those that package report makes from
// the other interfaces, and one with the same title as such a section takes its place.
type Exhibitor interface {
	// Exhibits may read the data, which the model has been evaluated on.
	Exhibits(ctx context.Context, data Data) ([]Exhibit, error)
}

// Exhibit is one section of a report. It says what to show, and package report decides how it looks. Any part may be
// empty. All text is plain, and is never read as markup.
type Exhibit struct {
	Title string
	// Note tells a newcomer how to read it.
	Note     string
	Plots    []Plot
	Matrices []Matrix
	Logos    []Logo
	Pictures []Picture
	Listings []Listing
}

// Plot is a chart of up to four series.
type Plot struct {
	pictures.Chart
	Style PlotStyle
	// Y names the vertical axis.
	Y string
	// Ticks, unless nil, names the positions 0, 1, ... of the horizontal axis.
	Ticks []string
	// Diagonal draws the line on which the two axes agree.
	Diagonal bool
	// Mark, unless nil, is a place on the horizontal axis to point out, such as the epoch that was kept.
	Mark *float64
}

// PlotStyle is how a Plot draws its series.
type PlotStyle int

// The styles. Bars stand side by side, at the positions 0, 1, ... of the horizontal axis.
const (
	Lines PlotStyle = iota
	Points
	Bars
)

// Matrix is a square of numbers, such as couplings or contacts, drawn as a heat map.
type Matrix struct {
	Title string
	// Names has one for each row, and so for each column.
	Names []string
	// Values holds the rows, one after another.
	Values []float64
}

// Logo is a sequence logo: at each site, a stack of letters whose heights are their weights.
type Logo struct {
	Title string
	// Alphabet has a letter for each weight of a site.
	Alphabet string
	// Sites holds each site's weights. Negative ones hang below the axis.
	Sites [][]float64
}

// Picture is an image, such as a sheet of filters.
type Picture struct {
	Caption string
	Image   image.Image
}

// Listing is a table of text.
type Listing struct {
	Title  string
	Header []string
	Rows   [][]string
}

// TruthPlot has a point for each of up to 500 rows, at its true value and its prediction.
func TruthPlot(title string, truth, predicted []float64) Plot {
	const most = 500
	var points pictures.Curve
	for r := 0; r < len(truth); r += 1 + len(truth)/most {
		points.Add(truth[r], predicted[r])
	}
	chart := pictures.Chart{Title: title, X: "true", Curves: []pictures.Curve{points}}
	return Plot{Chart: chart, Y: "predicted", Style: Points, Diagonal: true}
}
