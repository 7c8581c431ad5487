// Package explore drives many runs of one simulation: it searches, shrinks a
// failure, confirms it in a fresh process, saves it and replays it.
//
// Start at pipeline.go, which has the stages in order. They are built from:
//
//	settings  options, flags and variables
//	runner    single runs, with racelog for the race detector's reports
//	loop      the run loop, which a searcher drives
//	child     other processes of the test binary
//	workers   the loop, spread over children
//	confirm   whether a finding repeats, and what it needs in order to
//	triage    whether an adopted test suits a simulation
//	events    what simrun hears
package explore

import (
	"fmt"
	"slices"
	"testing"

	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/explore/triage"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
)

type (
	// Program is the code under test.
	Program = runner.Program

	// Options are what a test asks for.
	Options = settings.Options
)

// Check explores p as a test does: it replays the test's saved seeds first,
// and saves the seed of a new failure. It does not fail tb; see Tell.
func Check(tb testing.TB, p Program, opts Options) protocol.Report {
	tb.Helper()
	return CheckAdopted(tb, p, opts, nil)
}

// CheckAdopted is Check for an ordinary test. It skips one that does not suit a simulation.
func CheckAdopted(tb testing.TB, p Program, opts Options, adopted triage.Test) protocol.Report {
	tb.Helper()
	s := &session{isCheck: true, adopted: adopted}
	return s.simulate(tb, p, opts, s.exploreOrReplay)
}

// CheckSkippable is Check for a body that may skip itself. If every run is
// discarded and whySkipped has a reason, it skips tb rather than failing it.
func CheckSkippable(tb testing.TB, p Program, opts Options, whySkipped func() string) protocol.Report {
	tb.Helper()
	s := &session{isCheck: true, whySkipped: whySkipped}
	return s.simulate(tb, p, opts, s.exploreOrReplay)
}

// Explore is Check without the saved seeds.
func Explore(tb testing.TB, p Program, opts Options) protocol.Report {
	tb.Helper()
	s := new(session)
	return s.simulate(tb, p, opts, s.exploreOrReplay)
}

// Replay performs the run that a seed or a seed file describes.
func Replay(tb testing.TB, seed string, p Program, opts Options) protocol.Report {
	tb.Helper()
	s := new(session)
	return s.simulate(tb, p, opts, func() (protocol.Report, error) {
		source, err := readSource(seed)
		if err != nil {
			return protocol.Report{}, err
		}
		return s.replayForTest(source)
	})
}

// Bench samples b.N runs in this process. It stops at a failure, and shrinks it.
func Bench(b *testing.B, p Program, opts Options) protocol.Report {
	b.Helper()
	s := new(session)
	return s.simulate(b, p, opts, func() (r protocol.Report, err error) {
		s.settings.Runs = b.N
		s.settings.Workers = 1
		s.settings.Exhaustive = false
		s.repeatSome = false
		s.children = nil // a child runs tests, and would never come to a benchmark
		s.runner.GuardTest(nil)
		search := s.newSearch(nil)
		b.ResetTimer()
		defer b.StopTimer()
		err = s.findFailures(search, &r)
		return r, err
	})
}

// Tell logs r, and stops the test as failed if r has a failure.
func Tell(tb testing.TB, r protocol.Report) {
	tb.Helper()
	for _, note := range r.Notes {
		if !r.Failed() || !slices.Contains(r.Outcome.Notes, note) {
			tb.Log("racelab: " + note)
		}
	}
	if r.Failed() {
		_, _ = fmt.Fprintln(tb.Output(), report.Failure(r.Outcome))
		tb.FailNow()
	}
}
