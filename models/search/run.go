package search

import (
	"context"
	"math"
	"math/rand/v2"
	"time"
)

// run is one independent attempt by one method on one thread.
//
// Its work is counted, not timed, so that a seed gives one answer. The unit is about a nanosecond of a fast core.
type run struct {
	plan
	ctx     context.Context
	random  *rand.Rand
	tracker *tracker
	// start, unless nil, is a state to improve, and target an energy that ends the run.
	start  spins
	target float64

	began  time.Time
	spent  float64
	sweeps int
	list   *shortlist
	lowest float64
}

// spend counts work that has been done, and reports it.
func (r *run) spend(work float64) {
	r.spent += work
	best := candidate{energy: r.lowest}
	if len(r.list.members) > 0 {
		best = r.list.best()
	}
	r.tracker.note(r.method, work, best)
}

// progress is the share of the run that is over.
func (r *run) progress() float64 {
	if r.duration > 0 {
		return float64(time.Since(r.began)) / float64(r.duration)
	}
	return r.spent / r.work
}

// stopped reports whether the run must end at once.
func (r *run) stopped() bool { return r.lowest <= r.target || r.ctx.Err() != nil }

func (r *run) goesOn() bool { return !r.stopped() && r.progress() < 1 }

// timeFor is how many more steps of that length the run may take, leaving it time to read their outcome.
func (r *run) timeFor(step time.Duration) int {
	const spared = 0.2
	switch {
	case r.stopped():
		return 0
	case r.duration == 0:
		return math.MaxInt
	}
	left := r.duration - time.Since(r.began)
	return max(0, int((1-spared)*float64(left/max(step, 1))))
}

// offer keeps a copy of a state if it is among the run's best.
func (r *run) offer(c candidate) {
	if r.list.offer(c) {
		r.lowest = r.list.best().energy
	}
}
