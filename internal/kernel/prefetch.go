package kernel

import "unsafe"

// A block of the weight update moves up to six blocks of memory that have left the near caches. Their
// rows are listed beforehand, and the product of the gradient fetches them as it runs.
const (
	mostAhead = 6 * block
	// bursts is the number of groups of six rows in a block, each of which fetches its part.
	bursts = 11
)

// rowList has room for the entries that a product reads past the end.
type rowList [2 * mostAhead]uintptr

func pace(ahead []uintptr, depth int) int { return min(depth, (len(ahead)+bursts-1)/bursts) }

// appendRows lists rows, stride elements apart. The addresses are hints, and never dereferenced.
func appendRows[T float32 | int8](ahead []uintptr, data []T, rows, stride int) []uintptr {
	first, added := uintptr(unsafe.Pointer(&data[0])), ahead[len(ahead):len(ahead)+rows]
	for r := range added {
		added[r] = first + uintptr(r*stride)*unsafe.Sizeof(data[0])
	}
	return ahead[:len(ahead)+rows]
}
