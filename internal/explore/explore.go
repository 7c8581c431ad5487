// Package explore drives many runs of one simulation: it searches, shrinks a
// failure, confirms it in a fresh process, saves it and replays it.
//
// Start at pipeline.go, which has the stages in order. They are built from:
//
//	settings  options, flags and variables
//	runner    single runs, with racelog for the race detector's reports
//	loop      the run loop, which a searcher drives
//	child     other processes of the test binary, which tether ends with this one
//	workers   the loop, spread over children
//	confirm   whether a finding repeats, and what it needs in order to
//	triage    whether an adopted test suits a simulation
//	cutoff    when go test -timeout or a signal ends each stage
//	strays    seed files that nothing replays
//	events    what simrun hears
//	corpusfile  the runs that one search leaves for the next
package explore

import (
	"fmt"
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
		r, err := s.replayForCaller(source)
		if err == nil {
			err = s.reportOthers(&r)
		}
		return r, err
	})
}

// Bench samples b.N runs in this process. It stops at a failure, and shrinks it.
func Bench(b *testing.B, p Program, opts Options) protocol.Report {
	b.Helper()
	s := new(session)
	return s.simulate(b, p, opts, func() (r protocol.Report, err error) {
		if err := refuseInBench(opts); err != nil {
			return r, err
		}
		s.settings.Runs = b.N
		s.settings.Workers = 1
		s.settings.Shard = protocol.Unsharded
		s.repeatSome = false
		s.children = nil // a child runs tests, and would never come to a benchmark
		s.runner.SendErrands(nil)
		s.runner.GuardTest(nil)
		if err := s.runner.TakeGlobals(); err != nil {
			return r, err
		}
		search := s.newSearch(nil)
		b.ResetTimer()
		defer b.StopTimer()
		err = s.findFailures(search, &r)
		// The first round has one run, so this can be no error.
		if unmatched := unmatched(&s.settings, &search.totals, r.Runs); unmatched != nil && !r.Failed() {
			s.note(unmatched.Error())
		}
		return r, err
	})
}

func refuseInBench(opts Options) error {
	var option string
	switch {
	case opts.Runs > 0:
		option = "Runs"
	case opts.Workers > 1:
		option = "Workers"
	case opts.Exhaustive:
		option = "Exhaustive"
	case len(opts.MustReach) > 0:
		option = "MustReach"
	default:
		return nil
	}
	return fmt.Errorf("sim.Bench samples b.N schedules in one process, so it cannot use sim.%s: drop the option here, and keep it for sim.Check", option)
}

// Log logs the notes of r, and what it covered if it passed.
func Log(tb testing.TB, r protocol.Report) {
	tb.Helper()
	for _, note := range r.NewNotes() {
		tb.Log("racelab: " + note)
	}
	if r.Summary != "" {
		tb.Log("racelab: " + r.Summary)
	}
}

// Tell logs r, and stops the test as failed if r has a failure.
func Tell(tb testing.TB, r protocol.Report) {
	tb.Helper()
	Log(tb, r)
	if r.Failed() {
		_, _ = fmt.Fprintln(tb.Output(), report.Failure(r.Outcome))
		if r.Outcome.Inconclusive != "" {
			tb.Skip("racelab: inconclusive")
		}
		tb.FailNow()
	}
}
