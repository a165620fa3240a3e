package kernel

import (
	"math"
	"slices"
)

// laneWidth is the bytes in a lane of fields.
type laneWidth int

const (
	byteLanes  laneWidth = 1
	halfLanes  laneWidth = 2
	floatLanes laneWidth = 4
)

// unitsPerRun is how many units share a lane width and one batch of thresholds.
const unitsPerRun = 64

// sweepPlan lists the units to update, as a sweepRoutine reads them.
type sweepPlan struct {
	offsets, weights, ends []uint32
	// widths has one for each run of units.
	widths []laneWidth
}

// clamping says how a unit is held across the replicas.
type clamping uint8

const (
	freeInSome clamping = iota
	heldOff
	heldOn
	heldUnlike
)

// lay lists the units that are free in some replica, or all if held is nil. Neighbours that are held alike in every
// replica become part of the bias. It reports false if a field would overflow integer lanes.
func (p *sweepPlan) lay(c *Couplings, held []clamping) bool {
	most := len(c.neighbours) + 2*len(c.bias)
	p.offsets, p.weights = slices.Grow(p.offsets[:0], most), slices.Grow(p.weights[:0], most)
	p.ends, p.widths = p.ends[:0], p.widths[:0]
	runStart, reach := 0, 0.0
	for k, unit := range c.order {
		if held == nil || held[unit] == freeInSome {
			reach = max(reach, p.addUnit(c, unit, held))
		}
		runIsOver := len(p.ends)%unitsPerRun == 0 || k == len(c.order)-1
		if !runIsOver || runStart == len(p.weights) {
			continue
		}
		if !c.floats && reach > math.MaxInt16 {
			return false
		}
		p.endRun(p.weights[runStart:], c.floats, reach)
		runStart, reach = len(p.weights), 0
	}
	return true
}

// addUnit appends a unit's entries with float32 weights, and returns the greatest size that its field can have.
func (p *sweepPlan) addUnit(c *Couplings, unit uint32, held []clamping) (reach float64) {
	offsets, weights := append(p.offsets, unit*Replicas), append(p.weights, 0)
	first, bias := len(weights)-1, c.bias[unit]
	var sum, sizes float64
	for entry := c.starts[unit]; entry < c.starts[unit+1]; entry++ {
		neighbour, weight := c.neighbours[entry], c.weights[c.edgeOf[entry]]
		switch {
		case held != nil && held[neighbour] == heldOff:
		case held != nil && held[neighbour] == heldOn:
			bias += float64(weight)
		default:
			offsets, weights = append(offsets, neighbour*Replicas), append(weights, math.Float32bits(weight))
			sum += float64(weight)
			sizes += math.Abs(float64(weight))
		}
	}
	if (len(weights)-first)%2 == 0 {
		offsets, weights = append(offsets, unit*Replicas), append(weights, 0)
	}
	weights[first] = math.Float32bits(float32(bias))
	p.offsets, p.weights, p.ends = offsets, weights, append(p.ends, uint32(len(weights)))
	return math.Abs(bias+sum/2) + sizes/2
}

// endRun chooses the narrowest lanes for a run, and fills each of its words with copies of its weight.
func (p *sweepPlan) endRun(weights []uint32, floats bool, reach float64) {
	if floats {
		p.widths = append(p.widths, floatLanes)
		return
	}
	width, mask, copies := byteLanes, uint32(0xff), uint32(0x01010101)
	if reach > math.MaxInt8 {
		width, mask, copies = halfLanes, 0xffff, 0x00010001
	}
	p.widths = append(p.widths, width)
	for i, word := range weights {
		weights[i] = uint32(int32(math.Float32frombits(word))) & mask * copies
	}
}
