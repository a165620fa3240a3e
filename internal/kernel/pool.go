package kernel

import (
	"sync/atomic"
	"time"
)

const (
	// workerPatience spans the gaps within a training step, since starting a worker is slow.
	workerPatience = 100 * time.Microsecond
	// callerPatience is longer than a usual task. Past it, the worker has probably lost its core.
	callerPatience = 50 * time.Microsecond
	// asleep is added to the count of pending tasks by a caller that wants waking.
	asleep = 1 << 40
)

// thiefPatience is how long one who has worked that long leaves the tasks that remain to their owners. A task's
// data is in its owner's cache. Moving it there and back makes the owner late again in the next job.
func thiefPatience(worked time.Duration) time.Duration {
	return min(8*time.Microsecond+worked/8, callerPatience)
}

// apart keeps fields on different cache lines, and on different pairs of lines, which some CPUs fetch together.
type apart [128]byte

// pool runs tasks on the caller, who is worker 0, and on goroutines that exit when idle.
type pool struct {
	shares  []share
	wake    chan struct{}
	_       apart
	pending atomic.Int64
	_       apart
}

// share is a worker's home range. Giving it the same tasks each time keeps their data in its cache.
type share struct {
	tasks atomic.Uint64          // first<<32 | end
	run   func(worker, task int) // read only by the holder of an unfinished task
	given uint32                 // the first task, as the caller set it
	alive atomic.Bool
	_     [104]byte // makes up one apart
}

func newPool(workers int) *pool {
	return &pool{shares: make([]share, workers), wake: make(chan struct{}, 1)}
}

// take claims a task: the owner works from the front, and thieves from the back.
func (s *share) take(owner bool) (task int, ok bool) {
	for {
		old := s.tasks.Load()
		first, end := uint32(old>>32), uint32(old)
		switch {
		case first == end:
			return 0, false
		case owner && s.tasks.CompareAndSwap(old, old+1<<32):
			return int(first), true
		case !owner && s.tasks.CompareAndSwap(old, old-1):
			return int(end - 1), true
		}
	}
}

// do runs the tasks. Shares begin at multiples of grain, which divides tasks.
func (p *pool) do(tasks, grain int, run func(worker, task int)) {
	p.pending.Store(int64(tasks))
	groups, workers := uint64(tasks/grain), uint64(min(tasks/grain, len(p.shares)))
	start := func(worker uint64) uint64 { return worker * groups / workers * uint64(grain) }
	for w := workers; w > 0; {
		w--
		s := &p.shares[w]
		s.run, s.given = run, uint32(start(w))
		s.tasks.Store(start(w)<<32 | start(w+1))
		if w > 0 && !s.alive.Swap(true) {
			go p.serve(int(w))
		}
	}
	begun := time.Now()
	p.drain(0, 0)
	for w := 1; w < int(workers) && p.pending.Load() != 0; w++ {
		// A worker that has not begun by now is not running.
		if s := &p.shares[w]; uint32(s.tasks.Load()>>32) == s.given {
			p.drain(0, w)
		}
	}
	if p.endsWithin(thiefPatience(time.Since(begun))) {
		return
	}
	p.steal(0)
	if !p.endsWithin(callerPatience) && p.pending.Add(asleep) != asleep {
		<-p.wake
	}
}

func (p *pool) endsWithin(patience time.Duration) bool {
	for start := time.Now(); p.pending.Load() != 0; {
		if time.Since(start) > patience {
			return false
		}
	}
	return true
}

// drain has a worker run the tasks of an owner, and reports whether there were any.
func (p *pool) drain(worker, owner int) bool {
	var done int64
	s := &p.shares[owner]
	for task, ok := s.take(worker == owner); ok; task, ok = s.take(worker == owner) {
		s.run(worker, task)
		done++
	}
	if done > 0 && p.pending.Add(-done) == asleep {
		p.wake <- struct{}{}
	}
	return done > 0
}

func (p *pool) steal(worker int) {
	for i := 1; i < len(p.shares); i++ {
		p.drain(worker, (worker+i)%len(p.shares))
	}
}

// serve may exit just as tasks arrive. The others then steal them, and the next job restarts it. While
// it waits it reads only its own share, because reading another's would take that from its owner's cache.
func (p *pool) serve(worker int) {
	last, patience := time.Now(), workerPatience
	for {
		now := time.Now()
		switch idle := now.Sub(last); {
		case p.drain(worker, worker):
			last = time.Now()
			patience = thiefPatience(last.Sub(now))
		case idle > patience && patience < workerPatience:
			p.steal(worker)
			last, patience = time.Now(), workerPatience
		case idle > workerPatience:
			p.shares[worker].alive.Store(false)
			return
		}
	}
}
