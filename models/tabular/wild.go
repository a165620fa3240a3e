package tabular

import "math"

// isWild reports whether a value is too far from a range that has that many distinct values. Too far is ten times the
// range's own length, or twice if the value also has a sign that no other has, as the code −999 often does. A few values
// say little about how far a column may go, so they get more room.
func isWild(value, low, high float64, distinct int) bool {
	lengths := 10.0
	if value < 0 && low >= 0 {
		lengths = 2
	}
	lengths += 20 / float64(distinct)
	beyond := max(low-value, value-high)
	return math.IsInf(value, 0) || high > low && beyond > lengths*(high-low)
}

// withoutWild drops the few values at either end that are wild beside all the others. Many far values are a
// cluster or a tail, and stay.
func withoutWild(tallies []tally) []tally {
	const mostShare, fewestKept = 0.05, 4
	cells := cellsOf(tallies)
	mostCells, mostValues := max(1, int(mostShare*float64(cells))), 3+cells/1000
	// from and to first leave out every value that could be wild, and then take back those that are not.
	from, to := 0, len(tallies)
	for range mostValues {
		if to-from > fewestKept && cellsOf(tallies[to-1:]) <= mostCells {
			to--
		}
		if to-from > fewestKept && cellsOf(tallies[:from+1]) <= mostCells {
			from++
		}
	}
	believed := func(i int) bool {
		distinct := min(to-from, mostBins)
		return i >= 0 && i < len(tallies) && !isWild(tallies[i].value, tallies[from].value, tallies[to-1].value, distinct)
	}
	for {
		switch {
		case believed(to):
			to++
		case believed(from - 1):
			from--
		default:
			return tallies[from:to]
		}
	}
}
