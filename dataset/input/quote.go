package input

import (
	"fmt"
	"strings"
)

// ShortList quotes the first few of a file's names, for a message of one line.
func ShortList(names []string) string {
	const shown = 10
	var parts []string
	for _, name := range names[:min(len(names), shown)] {
		parts = append(parts, fmt.Sprintf("%.40q", name))
	}
	if len(names) > shown {
		parts = append(parts, "...")
	}
	return strings.Join(parts, ", ")
}
