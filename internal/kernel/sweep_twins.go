package kernel

import (
	"math"
	"unsafe"

	"github.com/deepbelief/deepbelief/internal/kernel/spec"
)

type (
	// sweepRoutine updates len(ends) units in turn. A unit's entries end before its ends[k], and the first unit's
	// begin at first. An entry is an offset into states, counted in lanes, and a word filled with copies of one lane.
	// A unit's first entry is itself and its bias, and the rest, an even number, are its neighbours and their weights.
	// A lane flips if that lowers the energy by more than its threshold, unless free is 0 there; an empty free clamps
	// nothing. Each unit's thresholds lie step bytes after the last one's. States, and free, are masks: 32 bits wide
	// for float lanes, and otherwise 8. Integer sums may wrap, as long as the whole field fits.
	sweepRoutine func(states, free, thresholds []int8, offsets, weights, ends []uint32, first, step int)
	// thresholdRoutine fills pairs of blocks with scale·log u, or scale·log(u/(1−u)) if gibbs is 1, for the
	// uniform numbers u from position on. Integer lanes hold the floor, saturated. scale is at most maxScale.
	thresholdRoutine func(dst []int8, gibbs int, scale float32, position, key0, key1 uint32)
)

// maxScale keeps a threshold within 32 bits.
const maxScale = 1e8

type lane interface{ int8 | int16 | float32 }

// recast views the memory of a slice as another type.
func recast[To, From any](from []From) []To {
	var a From
	var b To
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), uintptr(len(from))*unsafe.Sizeof(a)/unsafe.Sizeof(b))
}

func sweepGo[Mask int8 | int32, Lane lane](
	states, free, thresholds []int8, offsets, weights, ends []uint32, first, step int,
) {
	masks, allowed := recast[Mask](states), recast[Mask](free)
	weight := func(entry int) Lane { return recast[Lane](weights[entry : entry+1])[0] }
	statesOf := func(entry int) *[Replicas]Mask { return (*[Replicas]Mask)(masks[offsets[entry]:]) }
	for k, end := range ends {
		var fields [Replicas]Lane
		for r := range fields {
			fields[r] = weight(first)
		}
		// A mask that is on is −1.
		for entry := first + 1; entry < int(end); entry += 2 {
			a, b, weightA, weightB := statesOf(entry), statesOf(entry+1), weight(entry), weight(entry+1)
			for r := range fields {
				fields[r] -= Lane(a[r])*weightA + Lane(b[r])*weightB
			}
		}
		own, least := statesOf(first), recast[Lane](thresholds[k*step:])
		for r, field := range fields {
			gain := field * Lane(1+2*own[r])
			if gain > least[r] && (len(free) == 0 || allowed[int(offsets[first])+r] != 0) {
				own[r] = ^own[r]
			}
		}
		first = int(end)
	}
}

// thresholdUniform is the i-th number from position on. It is cheaper than uniformAt, since a sweep's time goes mostly
// on its random numbers: the first product is a running sum, no shift is spent on low bits, and a hash serves two lanes.
func thresholdUniform(position, i, key0, key1 uint32) float32 {
	h := (position + i&^spec.PartnerLane + key0) * spec.Multiplier0
	h = (h ^ h>>spec.Shift1 ^ key1) * spec.Multiplier1
	h = (h ^ h>>spec.Shift2) * spec.Multiplier2
	if i&spec.PartnerLane != 0 {
		h *= spec.PartnerMultiplier
	}
	return math.Float32frombits(h>>9|math.Float32bits(1)) - spec.BelowOne
}

func thresholdsGo[Lane lane](dst []int8, gibbs int, scale float32, position, key0, key1 uint32) {
	lanes := recast[Lane](dst)
	bits := 8 * len(dst) / len(lanes)
	limit := math.Ldexp(1, bits-1)
	for i := range lanes {
		u := float64(thresholdUniform(position, uint32(i), key0, key1))
		if gibbs == 1 {
			u /= 1 - u
		}
		threshold := float64(scale * float32(math.Log(u)))
		if bits < 32 {
			threshold = min(max(math.Floor(threshold), -limit), limit-1)
		}
		lanes[i] = Lane(threshold)
	}
}
