package ranking

import (
	"math"
	"slices"
)

// best keeps the entries of greatest value among those offered. Of equal values, the lower column is better.
type best struct {
	count int
	// kept grows to twice the count and is then cut back, which costs less than a heap.
	kept  []Entry
	floor float32 // no lower value can be among the best
}

func (b *best) reset(count int) {
	b.count, b.kept, b.floor = count, b.kept[:0], float32(math.Inf(-1))
}

func (b *best) offer(e Entry) {
	if e.Value >= b.floor {
		b.keep(e)
	}
}

func (b *best) keep(e Entry) {
	b.kept = append(b.kept, e)
	if len(b.kept) >= 2*b.count {
		b.unordered()
	}
}

// unordered returns the best entries in any order. They last until the next reset.
func (b *best) unordered() []Entry {
	if len(b.kept) > b.count {
		partition(b.kept, b.count-1)
		b.kept = b.kept[:b.count]
		b.floor = b.kept[b.count-1].Value
	}
	return b.kept
}

// sorted is unordered, best first.
func (b *best) sorted() []Entry {
	slices.SortFunc(b.unordered(), bestFirst)
	return b.kept
}

func better(a, b Entry) bool { return a.Value > b.Value || a.Value == b.Value && a.Column < b.Column }

func bestFirst(a, b Entry) int {
	switch {
	case better(a, b):
		return -1
	case better(b, a):
		return 1
	}
	return 0
}

// partition puts the entry of that rank in its place, with the better ones before it. It is Hoare's selection.
func partition(entries []Entry, rank int) {
	for low, high := 0, len(entries)-1; low < high; {
		pivot := entries[(low+high)/2]
		left, right := low, high
		for left <= right {
			for better(entries[left], pivot) {
				left++
			}
			for better(pivot, entries[right]) {
				right--
			}
			if left <= right {
				entries[left], entries[right] = entries[right], entries[left]
				left++
				right--
			}
		}
		if right < rank {
			low = left
		}
		if rank < left {
			high = right
		}
	}
}
