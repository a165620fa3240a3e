package search

import (
	"math"
	"sync"
	"time"
)

// tracker gathers the news of all the runs, and passes it to OnProgress.
type tracker struct {
	began      time.Time
	duration   time.Duration
	sign       float64
	resolution float64
	onProgress func(Progress)

	lock            sync.Mutex
	expected, spent float64
	lowest          float64
	leader          Method
	foundAfter      time.Duration
	toldAfter       time.Duration
	// fittest is the best state of the core that any population has had.
	fittest candidate
}

// tellEvery is the pause between calls of OnProgress that bring no better energy.
const tellEvery = 50 * time.Millisecond

func newTracker(began time.Time, sign, resolution float64, s Settings) *tracker {
	return &tracker{
		began: began, duration: s.Duration, sign: sign, resolution: resolution, onProgress: s.OnProgress,
		lowest: math.Inf(1), fittest: candidate{energy: math.Inf(1)},
	}
}

// expect adds to the work in all. It is called before any run begins.
func (t *tracker) expect(work float64) { t.expected += work }

// note takes a run's latest work and its best state.
func (t *tracker) note(method Method, work float64, best candidate) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.spent += work
	if method == Population && best.energy < t.fittest.energy {
		t.fittest = best
	}
	improved := t.lower(best.energy)
	if improved {
		t.leader = method
	}
	if improved || time.Since(t.began)-t.toldAfter > tellEvery && !math.IsInf(t.lowest, 1) {
		t.tell(Progress{Done: t.spent / t.expected, Energy: t.sign * t.lowest})
	}
}

func (t *tracker) lower(energy float64) (improved bool) {
	// Energies that were summed move by move have drifted by many roundings.
	improved = energy < t.lowest-10*t.resolution
	if improved {
		t.lowest, t.foundAfter = energy, time.Since(t.began)
	}
	return improved
}

func (t *tracker) tell(p Progress) {
	p.Elapsed = time.Since(t.began)
	t.toldAfter = p.Elapsed
	if t.duration > 0 {
		p.Done = float64(p.Elapsed) / float64(t.duration)
	}
	p.Done = min(p.Done, 1)
	if t.onProgress != nil {
		t.onProgress(p)
	}
}

// leadingMethod is the one that first reached the lowest energy, or "".
func (t *tracker) leadingMethod() Method {
	t.lock.Lock()
	defer t.lock.Unlock()
	return t.leader
}

// immigrant returns the best state of any population so far, which the caller must not change. Without
// a time limit it returns nil, since the runs must then not depend on one another.
func (t *tracker) immigrant() spins {
	if t.duration == 0 {
		return nil
	}
	t.lock.Lock()
	defer t.lock.Unlock()
	return t.fittest.spins
}

// finish takes the result's energy, and returns when that was first reached.
func (t *tracker) finish(energy float64) time.Duration {
	if t.lower(energy) && t.leader != Plain {
		t.tell(Progress{Done: 1, Energy: t.sign * energy})
	}
	return t.foundAfter
}
