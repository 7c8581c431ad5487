package peers

import (
	"fmt"
	"os"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/racelab/racelab/bench/internal/trial"
	"github.com/racelab/racelab/bench/internal/workload"
	"github.com/racelab/racelab/bench/zoo"
)

func TestFixedTwinsPassOnTheStockRuntime(t *testing.T) {
	for _, bug := range zoo.All() {
		t.Run(bug.Name, func(t *testing.T) {
			for range 10 {
				inBubble(t, bug, true)
			}
		})
	}
}

func inBubble(t *testing.T, bug zoo.Bug, fixed bool) {
	synctest.Test(t, func(t *testing.T) {
		bug.Program(t, fixed)
		time.Sleep(time.Second) // time stops with this goroutine, so let sleepers finish
	})
}

func TestSynctestLoop(t *testing.T) {
	loop(t, func(bug zoo.Bug) { inBubble(t, bug, false) })
}

func TestStressLoop(t *testing.T) {
	idle := runtime.NumGoroutine()
	loop(t, func(bug zoo.Bug) {
		bug.Program(t, false)
		for runtime.NumGoroutine() > idle { // so a leak is a hang
			runtime.Gosched()
		}
	})
}

// loop repeats a program for cmd/compare. A bug may crash or hang the process,
// so the count is written before each run.
func loop(t *testing.T, run func(zoo.Bug)) {
	path := trial.Output(t)
	limit, err := time.ParseDuration(os.Getenv(trial.EnvLimit))
	if err != nil {
		t.Fatal(err)
	}
	progress, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = progress.Close() })
	for _, bug := range zoo.All() {
		if bug.Name != os.Getenv(trial.EnvTask) {
			continue
		}
		var line []byte
		for runs, start := 1, time.Now(); !t.Failed() && time.Since(start) < limit; runs++ {
			line = fmt.Appendf(line[:0], "%d %d\n", runs, time.Since(start))
			if _, err := progress.WriteAt(line, 0); err != nil {
				t.Fatal(err)
			}
			run(bug)
		}
	}
}

// TestTime times one workload for cmd/compare.
func TestTime(t *testing.T) {
	bubbles := func(body func(*testing.T)) func() int {
		return func() int {
			const runs = 100_000
			for range runs {
				synctest.Test(t, body)
			}
			return runs
		}
	}
	yielding := func(goroutines int) func() int {
		return func() int {
			workload.Yields(goroutines)
			return workload.CrowdSteps
		}
	}
	trial.Time(t, map[string]func() int{
		trial.SmallTest:    bubbles(func(*testing.T) { workload.RoundTrips(workload.SmallTrips) }),
		trial.Contended:    bubbles(func(*testing.T) { workload.Contend() }),
		trial.FewYielding:  yielding(10),
		trial.ManyYielding: yielding(10_000),
		trial.RoundTrip: func() int {
			const runs = 512
			for range runs {
				workload.RoundTrips(workload.LongTrips)
			}
			return runs * workload.LongTrips
		},
	})
}
