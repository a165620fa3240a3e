package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html/template"
	"image"
	"image/png"
	"io"
	"strings"
	"sync"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/workflow"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	styleText string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(styleText) },
		"chart":   newChart,
		"heatMap": newHeatMap,
		"logo":    newLogo,
		"image":   imageURL,
		"spoken":  spoken,
		"outcome": outcome,
	}).Parse(pageText))
})

// Write writes the page as HTML.
func (p *Page) Write(w io.Writer) error {
	var page strings.Builder
	if err := pageTemplate().Execute(&page, p); err != nil {
		return errors.Wrap(err, "making the report")
	}
	_, err := io.WriteString(w, strings.ToValidUTF8(page.String(), "\uFFFD"))
	return errors.WithStack(err)
}

func imageURL(picture image.Image) (template.URL, error) {
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		return "", errors.WithStack(err)
	}
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), nil
}

// outcome says how a figure compares with its trivial rule, if that is a rival.
func outcome(f workflow.Figure) string {
	switch {
	case f.Baseline == nil || f.Better == 0:
		return ""
	case f.Beats():
		return "better"
	case f.Loses():
		return "worse"
	}
	return "level"
}
