package pictures

import (
	"image"

	"github.com/pkg/errors"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
	"gorgonia.org/tensor"
)

// Captioned is Sheet with a few ASCII characters written in the top left corner of each tile.
func Captioned(rows *tensor.Dense, g Grid, captions []string) (image.Image, error) {
	c, err := paintRows(rows, g)
	if err != nil {
		return nil, err
	}
	if len(captions) != c.count {
		return nil, errors.Errorf("there are %d captions for %d images", len(captions), c.count)
	}
	for tile, caption := range captions {
		area := c.area(tile)
		pen := font.Drawer{
			Dst: c.sheet.SubImage(area).(surface), Src: image.White, Face: basicfont.Face7x13,
			Dot: fixed.P(area.Min.X+1, area.Min.Y+basicfont.Face7x13.Ascent),
		}
		pen.DrawString(caption)
	}
	return c.sheet, nil
}
