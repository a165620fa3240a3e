package workflow

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/trainers"
)

// The default sizes for plenty of wide data.
const usualHidden, usualTop = 500, 2000

// defaultHidden is the size of an RBM's hidden layer: eight units for each visible one, unless the rows are too few.
func defaultHidden(rows, width int) int {
	const fewest, forEachVisible, byRows = 64, 8, 16
	return max(fewest, min(usualHidden, forEachVisible*width, int(byRows*math.Sqrt(float64(rows)))))
}

// defaultLayers is the sizes of a deep belief net. Its top layer is up to four times as wide as the others.
func defaultLayers(rows, width int) []int {
	const rowsForEachTop = 5
	hidden := defaultHidden(rows, width)
	return []int{hidden, hidden, max(hidden, min(hidden*usualTop/usualHidden, rows/rowsForEachTop))}
}

// inferSchema decides how a training table becomes units.
func (c Columns) inferSchema(source reading) (*dataset.Schema, error) {
	schema, err := dataset.Infer(source.table, source.options)
	switch {
	case err != nil:
		return nil, err
	case c.firstRelease:
		c.restoreFirstSigma(schema)
	case source.options.Units == "" && len(source.options.Kinds) == 0 && c.Sigma == 0:
		takeAsGreyLevels(schema)
	}
	return schema, nil
}

// takeAsGreyLevels makes images of a table whose columns are pixels of fewer than 8 bits, such as 0 to 16. They are
// told from counts by a ceiling that many columns reach.
func takeAsGreyLevels(schema *dataset.Schema) {
	const fewestOnSide, fewestLevels, mostLevels = 8, 15, 255
	width := len(schema.Columns)
	side := int(math.Sqrt(float64(width)))
	if schema.ImageHeight == 0 && (side < fewestOnSide || side*side != width) {
		return
	}
	ceiling, atCeiling := 0.0, 0
	for _, column := range schema.Columns {
		isBit := column.Kind == dataset.Binary && !column.Graded && column.Offset == 0 && column.Truths == nil
		isCount := column.Kind == dataset.Gaussian && column.Step == 1 && column.Low >= 0 && !column.IsDate()
		switch {
		case !isBit && !isCount:
			return
		case column.High > ceiling:
			ceiling, atCeiling = column.High, 1
		case column.High == ceiling:
			atCeiling++
		}
	}
	if ceiling < fewestLevels || ceiling > mostLevels || atCeiling < width/4 {
		return
	}
	for k, column := range schema.Columns {
		schema.Columns[k] = dataset.Column{Name: column.Name, Kind: dataset.Binary, Scale: ceiling, Graded: true}
	}
	if schema.ImageHeight == 0 {
		schema.ImageHeight, schema.ImageWidth = side, side
	}
	schema.Sigma = 0
}

// A checkpoint of the first release resumes with the defaults that it was begun with.

const firstWide = 64 // its least number of columns or units for wide data

func (c Columns) restoreFirstSigma(schema *dataset.Schema) {
	const narrowSigma = 0.4
	switch {
	case c.Sigma != 0 || schema.Sigma == 0:
	case len(schema.Columns) < firstWide:
		schema.Sigma = narrowSigma
	default:
		schema.Sigma = 0
	}
}

func firstHidden(width int) int {
	if width < firstWide {
		return firstWide
	}
	return usualHidden
}

// savedStages is those of a first release's checkpoint, and is otherwise nil.
type savedStages []trainers.SavedStage

func fromFirstRelease(stages []trainers.SavedStage) savedStages {
	if stages[0].Release > 1 {
		return nil
	}
	return stages
}

// restore replaces settings with those of the i-th stage whose name has that prefix, if it was begun.
func restore[Settings any](stages savedStages, prefix string, i int, settings *Settings) {
	isOther := func(stage trainers.SavedStage) bool { return !strings.HasPrefix(stage.Name, prefix) }
	named := slices.DeleteFunc(slices.Clone(stages), isOther)
	var saved Settings
	// The trainer reports a damaged checkpoint, when it finds that the settings differ.
	if i < len(named) && json.Unmarshal(named[i].Settings, &saved) == nil {
		*settings = saved
	}
}

func (d DBN) resuming(stages []trainers.SavedStage) Design {
	d.saved = fromFirstRelease(stages)
	d.firstRelease = d.saved != nil
	if d.firstRelease && len(d.Hidden) == 0 {
		d.Hidden = []int{usualHidden, usualHidden, usualTop}
	}
	return d
}

func (s Stack) resuming(stages []trainers.SavedStage) Design {
	s.saved = fromFirstRelease(stages)
	s.Columns.firstRelease = s.saved != nil
	if s.Finetune != nil {
		last := *s.Finetune
		last.saved = s.saved
		s.Finetune = &last
	}
	return s
}

func (f Finetune) resuming(stages []trainers.SavedStage) Design {
	f.saved = fromFirstRelease(stages)
	return f
}
