// Package cell knows how people spell what is in a table's cells: numbers, dates, truth values and blanks. It reads
// each, and writes a value back in the same spelling.
package cell

import (
	"strings"
)

// IsBlank reports whether text is empty, or a usual mark for a missing number, in any letter case.
func IsBlank(text string) bool {
	const longest = len("#n/a")
	if len(text) > longest {
		return false
	}
	switch strings.ToLower(text) {
	case "", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "?", ".", `\n`:
		return true
	}
	return false
}

// IsBlankAmongWords is [IsBlank] for a column of text, where "None", "Na" and "Nan" may well be answers or names.
func IsBlankAmongWords(text string) bool {
	switch text {
	case "", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "?", ".", `\N`:
		return true
	}
	return false
}

// IsInfinite reports whether text spells an infinity.
func IsInfinite(text string) bool {
	text = strings.TrimLeft(text, "+-")
	return strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity")
}

// Truth reads true as 1 and false as 0.
func Truth(text string) (value float64, ok bool) {
	if strings.EqualFold(text, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(text, "false")
}

// IsNumber reports whether text is a number with either decimal mark.
func IsNumber(text string) bool {
	_, ok := ParseEither(text)
	return ok
}

// IsWord reports whether text could be a name: it is not a blank, a number, a date or a truth value.
func IsWord(text string) bool {
	_, isTruth := Truth(text)
	return !isTruth && !IsBlank(text) && !IsInfinite(text) && !IsNumber(text) && DateLayout(text, false) == ""
}

// IsFormula reports whether a spreadsheet would run text. A number is not run, and nor is a sign by itself.
func IsFormula(text string) bool {
	if text == "" || text[0] >= '0' && text[0] != '=' && text[0] != '@' {
		return false
	}
	trimmed := strings.TrimLeft(text, " \n")
	if trimmed == "" || trimmed == "+" || trimmed == "-" {
		return false
	}
	return strings.IndexByte("=+-@\t\r", trimmed[0]) >= 0 && !IsNumber(text)
}

// Escape puts an apostrophe before text that a spreadsheet would run.
func Escape(text string) string {
	if IsFormula(text) {
		return "'" + text
	}
	return text
}

// Unescape undoes [Escape], so that our own output can be read.
func Unescape(text string) string {
	rest, marked := strings.CutPrefix(text, "'")
	if marked && rest != "" && strings.IndexByte("=+-@", rest[0]) >= 0 {
		return rest
	}
	return text
}
