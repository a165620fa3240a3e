package pictures

import (
	"image"
	"image/png"
	"io"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/internal/safefile"
)

// SavePNG writes img to path. After a failure an existing file is unchanged.
func SavePNG(path string, img image.Image) error {
	if img == nil {
		return errors.Errorf("cannot write %s: the image is nil", path)
	}
	return safefile.Write(path, func(w io.Writer) error { return png.Encode(w, img) })
}

// SaveCharts draws charts as [Charts] does, and writes them to a PNG file.
func SaveCharts(path string, charts ...Chart) error {
	sheet, err := Charts(charts...)
	if err != nil {
		return err
	}
	return SavePNG(path, sheet)
}
