package kernel

import "unsafe"

// A block of the weight update moves up to seven blocks of memory that have left the near caches. Their
// rows are listed beforehand, and the product of the gradient claims them for writing as it runs.
const (
	mostAhead = 7 * block
	// bursts is the number of groups of six rows in a block, each of which fetches its part.
	bursts = 11
)

// rowList has room for the entries that a product reads past the end.
type rowList [2 * mostAhead]uintptr

func pace(ahead []uintptr, depth int) int { return min(depth, (len(ahead)+bursts-1)/bursts) }

// appendRows lists rows, stride words apart. The addresses are hints, and never dereferenced. A row that is not
// aligned shares its first line with the block before, so the lines after that are the ones to fetch.
func appendRows(ahead []uintptr, data []float32, rows, stride int) []uintptr {
	next, added := uintptr(unsafe.Pointer(&data[0]))+4*(tile-1), ahead[len(ahead):len(ahead)+rows]
	for r := range added {
		added[r] = next
		next += uintptr(4 * stride)
	}
	return ahead[:len(ahead)+rows]
}
