// Package sim runs ordinary Go one goroutine at a time, on a virtual clock, with
// every choice drawn from a seed.
//
// A simulation is a body and all the goroutines that it starts: its world.
// [Check] runs the body many times, each time under another schedule, and
// reports the first failure after shrinking it to the few preemptions and
// faults that cause it. [Test] does the same with a real *testing.T.
//
// This test fails, because both goroutines can load the counter before either stores it:
//
//	func TestCounter(t *testing.T) {
//		sim.Check(t, func(t *sim.T) {
//			var n atomic.Int32
//			var wg sync.WaitGroup
//			for range 2 {
//				wg.Go(func() { n.Store(n.Load() + 1) })
//			}
//			wg.Wait()
//			if n.Load() != 2 {
//				t.Fatal("an update was lost")
//			}
//		})
//	}
//
// Plain go test is all it takes: a test binary that links this package rebuilds
// itself once with a patched runtime, and hands over to that.
//
// # Scheduling points
//
// Another goroutine may run before each channel, sync, atomic, timer and context
// operation, before each call on a file, a socket, a pipe, a database or a log, and
// after each go statement. In a share of the runs it may also run before each access
// to shared memory in the test's own module, and inside the standard library's
// concurrent packages. A preemption is a switch away from a goroutine that could have gone on.
//
// # Blocked and spinning
//
// A goroutine is blocked when it cannot go on until another goroutine acts or
// time passes. These waits count:
//
//   - a send, a receive or a select with no ready case;
//   - a sleep;
//   - a [sync.Mutex], [sync.RWMutex], [sync.WaitGroup] or [sync.Cond];
//   - a dial, accept, read or write on the simulated network;
//   - being on a paused [Node].
//
// A goroutine in a system call or in C code is not blocked. The whole world
// waits for that call to return, and no virtual time passes.
//
// Goroutines are spinning when they could go on, but have taken a quarter of
// [MaxSteps] without ever all being blocked: 500,000 steps by default. A loop that
// has been seen to spin gets far fewer the next time. If a run fails after that, it
// is repeated with more patience, so work does not meet its own timeout.
//
// # Time
//
// Each run starts at midnight UTC on 2000-01-01. The clock stands still while
// code runs, and jumps to the next timer when every goroutine is blocked or
// spinning. [T.Settle] waits for the same condition, and returns before the jump.
//
// # The end of a run
//
// The body returns, its context is cancelled, its cleanups run and its nodes
// stop. Other goroutines then have ten virtual minutes to finish (under [Test],
// no time), and those still there are leaks. When a run fails, the goroutine that
// failed runs its defers; the others are dropped without theirs, and then the cleanups run.
//
// # Flags
//
// Each flag has an environment variable too (SIM_SEED for -sim.seed), because
// go test ./... rejects a flag that some package lacks. Both override the options.
//
//	-sim.seed     replay a seed or a seed file instead of exploring
//	-sim.runs     how many schedules to explore
//	-sim.time     or for how long
//	-sim.workers  in how many processes
//	-sim.base     derive the seeds from this one instead of a random one
//	-sim.shard    explore only share i/n of the seeds
//	-sim.stalls   let this much time pass while goroutines could run
//	-sim.fresh    give each run, and each life of a node, its own globals
//	-sim.seeds    save new seed files in this folder, and replay those in it too
//	-sim.corpus   keep runs in this folder for the next search to begin from
//	-sim.shrink   shrink a failure for at most this long
//	-sim.stuck    how long a goroutine may compute or wait without a scheduling point
//
// # What a pass means
//
// Passing is evidence, not proof: it covers the schedules that were tried. The
// test's log says in one line how many those were, and what was off. Even
// [Exhaustive] holds only within the bounds that this line states.
//
// A search ends before go test's -timeout, and the line says so if that cut it short.
package sim

import (
	"slices"
	"testing"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/explore"
	"github.com/racelab/racelab/internal/explore/driver"
	_ "github.com/racelab/racelab/internal/machine/netsim" // so that no world opens a real socket
	"github.com/racelab/racelab/internal/present/report"
)

func init() {
	twin.Handover()
	driver.AdoptIfAsked()
}

// Check explores body's schedules, and stops t as failed at the first failure.
//
// It saves that failure under testdata/seeds, and replays the test's files from
// there before it explores. To confirm a failure it runs the test again in a
// fresh process, up to this call. The body runs more often than [Runs] says:
// a few seeds are repeated, to check that they give the same run.
func Check(t *testing.T, body func(*T), opts ...Option) {
	t.Helper()
	explore.Tell(t, explore.Check(t, program(t, body), apply(opts)))
}

// Explore is like [Check], but returns what it found instead of failing t, and
// leaves testdata/seeds alone. It logs the report's notes and summary. Misuse still stops t.
func Explore(t *testing.T, body func(*T), opts ...Option) Report {
	t.Helper()
	r := explore.Explore(t, program(t, body), apply(opts))
	explore.Log(t, r)
	failure := failureOf(r.Outcome)
	if failure != nil && len(r.Outcome.Notes) > 0 {
		failure.Report += "\n" + report.Notes(r.Outcome)
	}
	return Report{
		Runs: r.Runs, Failure: failure, Discarded: r.Discarded,
		Reached: r.Conditions, Exhausted: r.Exhausted, Elapsed: r.Elapsed,
		Distinct: r.Distinct, Summary: r.Summary, Notes: r.Notes,
	}
}

// Replay performs one run. The seed is 1 to 16 hex digits, or the path or the text
// of a seed file. It logs where the run left that file, if it did.
func Replay(t *testing.T, seed string, body func(*T), opts ...Option) Run {
	t.Helper()
	r := explore.Replay(t, seed, program(t, body), apply(opts))
	for _, note := range slices.Concat(r.Outcome.Notes, r.Notes) {
		t.Log("racelab: " + note)
	}
	return Run{Hash: r.Outcome.Hash, Failure: failureOf(r.Outcome), Steps: r.Steps, Elapsed: r.Virtual}
}

// Bench explores b.N schedules, and stops b at a failure. Benchmarks normally
// run on the stock runtime, so this one is skipped unless RACELAB_BENCH=1.
// It refuses [Runs], [Workers], [Exhaustive] and [MustReach].
func Bench(b *testing.B, body func(*T), opts ...Option) {
	b.Helper()
	if err := twin.Err(); err != nil {
		b.Skipf("racelab: set RACELAB_BENCH=1 to benchmark simulations (%v)", err)
	}
	explore.Tell(b, explore.Bench(b, program(b, body), apply(opts)))
}
