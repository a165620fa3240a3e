package cell

import (
	"math"
	"strconv"
	"strings"
)

// Spelling is how a column writes its numbers. The zero value is the shortest plain spelling.
type Spelling struct {
	// Decimals is the fewest digits after the decimal mark.
	Decimals int `json:"decimals,omitempty"`
	// Thousands separates groups of digits.
	Thousands string `json:"thousands,omitempty"`
	// Prefix and Suffix hold a currency or percent sign, with any space that sets it apart.
	Prefix string `json:"prefix,omitempty"`
	Suffix string `json:"suffix,omitempty"`
	// Date, if set, is a layout of package time, and the numbers are days since 1970 began in UTC.
	Date string `json:"date,omitempty"`
}

// Symbol is the currency or percent sign, or "".
func (s Spelling) Symbol() string { return strings.TrimSpace(s.Prefix + s.Suffix) }

// Format spells a value with the decimal mark '.' or ','.
func (s Spelling) Format(value float64, mark byte) string {
	if s.Date != "" {
		return FormatDate(value, s.Date)
	}
	size := math.Abs(value)
	if s == (Spelling{}) && size != 0 && (size < 1e-9 || size >= 1e21) {
		return strings.Replace(strconv.FormatFloat(value, 'e', -1, 64), ".", string(mark), 1)
	}
	whole, fraction, _ := strings.Cut(FormatNumber(size), ".")
	fraction += strings.Repeat("0", max(0, s.Decimals-len(fraction)))
	text := s.group(whole, mark)
	if fraction != "" {
		text += string(mark) + fraction
	}
	text = s.Prefix + text + s.Suffix
	if value < 0 {
		return "-" + text
	}
	return text
}

func (s Spelling) group(digits string, mark byte) string {
	separator := s.Thousands
	if separator == "" {
		return digits
	}
	if separator == string(mark) {
		separator = string(OtherMark(mark))
	}
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + separator + digits[at:]
	}
	return digits
}

// OtherMark returns ',' for '.', and '.' for ','.
func OtherMark(mark byte) byte {
	if mark == '.' {
		return ','
	}
	return '.'
}
