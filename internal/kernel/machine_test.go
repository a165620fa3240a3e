package kernel

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unsafe"
)

func TestParallelRunsEachTaskOnce(t *testing.T) {
	for _, threads := range []int{0, 1, 2, 7} {
		m := NewMachine(threads)
		eachTaskOnce(t, m.Threads(), m.Parallel)
	}
	many := newPool(9)
	eachTaskOnce(t, 9, func(tasks int, run func(worker, task int)) { many.do(tasks, 2-tasks%2, run) })
}

// eachTaskOnce counts without locks, so that the race detector sees any worker used twice at once.
func eachTaskOnce(t *testing.T, workers int, parallel func(int, func(worker, task int))) {
	for round := range 300 {
		runs, byWorker := make([]int, round%23), make([]int, workers)
		parallel(len(runs), func(worker, task int) {
			if round%10 == 0 {
				time.Sleep(2 * callerPatience) // idle workers exit, and the caller sleeps
			}
			runs[task]++
			byWorker[worker]++
		})
		for task, n := range runs {
			if n != 1 {
				t.Fatalf("%d workers: task %d of %d ran %d times", workers, task, len(runs), n)
			}
		}
	}
}

func TestChoose(t *testing.T) {
	if got, err := choose(""); err != nil || got != supported()[0] {
		t.Errorf("default: %s, %v", got.Name(), err)
	}
	for _, want := range supported() {
		if got, err := choose(want.Name()); err != nil || got != want {
			t.Errorf("%s: %s, %v", want.Name(), got.Name(), err)
		}
	}
	if got, err := choose("mmx"); got != &goTier || err == nil || !strings.Contains(err.Error(), `DEEPBELIEF_KERNEL is "mmx"`) {
		t.Errorf("unknown: %s, %v", got.Name(), err)
	}
}

func TestAligned(t *testing.T) {
	for n := 1; n < 100; n++ {
		if x := Aligned(n); len(x) != n || uintptr(unsafe.Pointer(&x[0]))%64 != 0 {
			t.Fatalf("Aligned(%d) has %d elements at %p", n, len(x), x)
		}
	}
}

func TestGather(t *testing.T) {
	eachTier(t, func(t *testing.T, tier *Tier, rng *rand.Rand) {
		for _, cols := range []int{1, 700, 9000} {
			src, dst, rows := fill(fenced(t, 5, cols), rng, 1), fenced(t, 30, cols), make([]int, 30)
			for r := range rows {
				rows[r] = rng.IntN(src.Rows)
			}
			machineOn(tier, 2, 0).Gather(dst, src, rows)
			near(t, "row", dst, 0, func(r, c int) float64 { return src.at(rows[r], c, false) })
		}
	})
}
