package xlsx

import (
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

// Built-in number formats, by their numbers in the standard.
const (
	general     = 0
	percentage  = 9  // 0%
	timeOfDay   = 21 // h:mm:ss
	dateAndTime = 22 // m/d/yy h:mm
)

var (
	// literals are the parts of a format that say nothing of its kind: quoted text, escapes, colours and locales.
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|e[-+]`)
	padded   = regexp.MustCompile(`^00+$`)
)

// simplifyStyles gives every style, in memory, the one built-in format of its kind, so that how a cell is shown tells
// only whether it is a date, a time, a percentage or a padded code. It reports whether any style is one of those.
func simplifyStyles(book *excelize.File) (special bool) {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return false
	}
	for id := range book.Styles.CellXfs.Xf {
		style, err := book.GetStyle(id)
		if err != nil {
			continue
		}
		kind := kindOfBuiltIn(style.NumFmt)
		if style.CustomNumFmt != nil && padded.MatchString(*style.CustomNumFmt) {
			special = true
			continue
		} else if style.CustomNumFmt != nil {
			kind = kindOfCustom(*style.CustomNumFmt)
		}
		special = special || kind != general
		book.Styles.CellXfs.Xf[id].NumFmtID = &kind
	}
	return special
}

func kindOfBuiltIn(format int) int {
	switch {
	case format == 9 || format == 10:
		return percentage
	case format >= 18 && format <= 21, format == 45 || format == 47:
		return timeOfDay
	case format >= 14 && format <= 22, format >= 27 && format <= 36, format >= 50 && format <= 58:
		return dateAndTime
	}
	return general
}

func kindOfCustom(format string) int {
	format = strings.ToLower(format)
	code := literals.ReplaceAllString(format, "")
	switch {
	case strings.Contains(format, "[h") || strings.Contains(format, "[m]"): // a duration, which stays a number of days
		return general
	case strings.ContainsAny(code, "yd") || strings.Contains(code, "mmm"):
		return dateAndTime
	case strings.ContainsAny(code, "hs"):
		return timeOfDay
	case strings.Contains(code, "%"):
		return percentage
	}
	return general
}
