package kernel

import "slices"

// Replicas is the number of copies of a machine that one sweep updates together, across the vector lanes.
const Replicas = block

// Lanes holds Replicas states of a machine, and one worker's memory for sweeping them.
type Lanes struct {
	// States has a mask for each replica of each unit, unit by unit: −1 for on and 0 for off.
	// Free, unless nil, is laid out alike, with 0 where the unit is clamped.
	States, Free []int8

	wideStates, wideFree []int32
	thresholds           []int8
	held                 []clamping
	freeUnits            sweepPlan
}

// NewLanes returns lanes for that many units, all off.
func NewLanes(size int, clamps bool) *Lanes {
	l := &Lanes{States: recast[int8](Aligned(size * Replicas / 4)), thresholds: recast[int8](Aligned(unitsPerRun * Replicas))}
	if clamps {
		l.Free, l.held = recast[int8](Aligned(size*Replicas/4)), make([]clamping, size)
	}
	return l
}

// Sweeps says how units decide to flip, over a number of sweeps.
type Sweeps struct {
	// Temperatures has one for each sweep. At 0 a unit flips only to lower the energy, and NaN makes no sweep.
	Temperatures []float32
	// Metropolis flips with probability min(1, exp(−ΔE/T)). Otherwise it is Gibbs's σ(−ΔE/T).
	Metropolis bool
	// Correlated lets a random number serve each replica once, at a different unit in each. Every replica
	// remains an exact chain, but they are no longer independent of one another.
	Correlated bool
	// Key gives each sweep's random numbers. They begin at Position, and there are at most Replicas for each unit.
	Key      func(sweep int) Key
	Position uint32
}

// Sweep updates each unit in turn, in an order fixed by the edges, so joined units never change at once. A flip is made
// when the fall in energy exceeds a random threshold: T·log u for Metropolis's rule, and T·log(u/(1−u)) for Gibbs's.
// It may be called within Parallel.
func (m *Machine) Sweep(c *Couplings, l *Lanes, s Sweeps) {
	require(len(l.States) == len(c.bias)*Replicas && len(c.givenBias) > 0, "the states do not fit the machine")
	plan, clamps := l.planFor(c)
	states, free := l.States, l.Free
	if !clamps {
		free = nil
	}
	if c.floats {
		states, free = widenMasks(&l.wideStates, states), widenMasks(&l.wideFree, free)
	}
	for i, temperature := range s.Temperatures {
		if temperature >= 0 {
			m.sweepOnce(plan, states, free, l.thresholds, float32(float64(temperature)/c.step), s.Key(i), &s)
		}
	}
	if c.floats {
		for i, mask := range l.wideStates {
			l.States[i] = int8(mask)
		}
	}
}

// sweepOnce takes a temperature in the plan's steps of energy.
func (m *Machine) sweepOnce(p *sweepPlan, states, free, thresholds []int8, temperature float32, key Key, s *Sweeps) {
	gibbs, first, position := 1, 0, s.Position
	if s.Metropolis {
		gibbs = 0
	}
	for run, width := range p.widths {
		draw, update, scale := m.tier.thresholdFloats, m.tier.sweepFloats, temperature
		switch width {
		case byteLanes:
			draw, update, scale = m.tier.thresholdBytes, m.tier.sweepBytes, min(scale, maxScale)
		case halfLanes:
			draw, update, scale = m.tier.thresholdHalves, m.tier.sweepHalves, min(scale, maxScale)
		}
		ends := p.ends[run*unitsPerRun : min((run+1)*unitsPerRun, len(p.ends))]
		blocks, stride := len(ends), Replicas
		if s.Correlated {
			blocks, stride = min(blocks, 2), 1
		}
		evenBlocks := blocks + blocks%2
		draw(thresholds[:evenBlocks*Replicas*int(width)], gibbs, scale, position, key.low, key.high)
		update(states, free, thresholds, p.offsets, p.weights, ends, first, stride*int(width))
		first = int(ends[len(ends)-1])
		position += uint32(blocks * Replicas)
	}
}

// planFor leaves out the units that no replica frees, and reports whether any of the rest is clamped anywhere.
func (l *Lanes) planFor(c *Couplings) (plan *sweepPlan, clamps bool) {
	plan = &c.plan
	for unit := range l.held {
		free, states := l.Free[unit*Replicas:][:Replicas], l.States[unit*Replicas:][:Replicas]
		switch {
		case slices.Contains(free, -1):
			l.held[unit] = freeInSome
			clamps = clamps || slices.Contains(free, 0)
			continue
		case !slices.Contains(states, -1):
			l.held[unit] = heldOff
		case !slices.Contains(states, 0):
			l.held[unit] = heldOn
		default:
			l.held[unit] = heldUnlike
		}
		plan = &l.freeUnits
	}
	if plan == &l.freeUnits {
		plan.lay(c, l.held)
	}
	return plan, clamps
}

// widenMasks copies masks to 32 bits in a buffer, and returns its bytes.
func widenMasks(buffer *[]int32, masks []int8) []int8 {
	if masks == nil {
		return nil
	}
	if *buffer == nil {
		*buffer = recast[int32](Aligned(len(masks)))
	}
	wide := (*buffer)[:len(masks)]
	for i, mask := range masks {
		wide[i] = int32(mask)
	}
	return recast[int8](wide)
}
