package report

import (
	"context"
	"image"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/workflow"
)

// images has each drawing that a model of images can make.
func images(ctx context.Context, s subject) ([]workflow.Exhibit, error) {
	if s.model.Schema().ImageHeight == 0 {
		return nil, nil
	}
	samples := func() (image.Image, error) {
		sheet, err := s.model.DrawSamples(ctx, workflow.Sampling{Seed: s.seed})
		if err != nil {
			return nil, err
		}
		return sheet.Image, nil
	}
	drawings := []struct {
		caption string
		draw    func() (image.Image, error)
	}{
		{"Real images", func() (image.Image, error) { return s.model.DrawData(ctx, s.data) }},
		{"Samples", samples},
		{"Images, each beside its reconstruction", func() (image.Image, error) { return s.model.DrawReconstructions(ctx, s.data) }},
		{"Filters", s.model.DrawFilters},
		{"The first mistakes, each captioned truth>guess", func() (image.Image, error) { return s.model.DrawMistakes(ctx, s.data) }},
	}
	exhibit := workflow.Exhibit{
		Title: "Images",
		Note: "Any samples should look real and differ, with a row for each class. No figure above measures them. " +
			"A filter is one hidden unit's weights: strokes and blobs are good, and noise is not.",
	}
	for _, drawing := range drawings {
		picture, err := drawing.draw()
		var unable *workflow.UnableError
		switch {
		case err == nil:
			exhibit.Pictures = append(exhibit.Pictures, workflow.Picture{Caption: drawing.caption, Image: picture})
		case !errors.As(err, &unable) && !errors.Is(err, workflow.ErrNoLabels):
			return []workflow.Exhibit{exhibit}, err
		}
	}
	return []workflow.Exhibit{exhibit}, nil
}
