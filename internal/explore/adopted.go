package explore

import (
	"fmt"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// An adopted test never promised to suit a simulation. Where it does not, that
// is a skip with a reason, and not a failure.

// Adoptee is an ordinary test, as a Program.
type Adoptee interface {
	PassesPlainly() bool // outside the simulation
	WhySkipped() string  // by the test itself, in the last run
}

// A test that fails this many schedules in a row, or for this long, is taken to fail them all.
const (
	screenRuns = 64
	screenTime = 4 * time.Second
)

// longRun is the steps of a passing run beyond which reaching the step limit is
// no sign of a livelock: contention alone can multiply them that much.
const longRun = 50_000

// screen skips a test whose verdict does not depend on the schedule, but on being simulated or repeated.
func (s *session) screen() {
	var first, last sched.Result
	began, runs := time.Now(), 0
	for ; runs < 2 || runs < screenRuns && time.Since(began) < screenTime; runs++ {
		seed := choice.Mix(^s.Base + uint64(runs))
		last = s.fromSeed(s.spare(), seed, false)
		if s.ran(seed); runs == 0 {
			first = last
		}
		s.lengthy = s.lengthy || last.Failure == nil && last.Steps > longRun
		switch {
		case s.outgrown(last.Failure):
		case last.Unavailable:
			s.decline("it needs the real world: %s", brief(last.Failure))
		case last.Discarded && first.Discarded && runs > 0:
			s.decline("%s", s.adoptee.WhySkipped())
		case last.Failure == nil && runs > 0:
			return
		case last.Failure != nil && (last.Failure.Kind == trace.Leak || last.Failure.Kind == trace.Race):
			return // the user asked for these, and a plain run need not show them
		}
		if last.Costly {
			runs++
			break
		}
	}
	switch {
	case first.Failure == nil && runs > 4:
		s.decline("it passes only once in a process, so it keeps state between runs: %s", brief(last.Failure))
	case first.Failure != nil && s.adoptee.PassesPlainly():
		s.decline("it passes outside the simulation and fails every schedule tried inside (%s), so it depends on something real or is too long: %s",
			report.Count(runs, "run"), brief(first.Failure))
	}
}

// outgrown reports whether a failure only means that the test is too long. Unless it has really failed already, it then skips it.
func (s *session) outgrown(f *trace.Failure) bool {
	outgrown := s.lengthy && f != nil && f.Kind == trace.Livelock
	if outgrown && !s.convicted {
		s.decline("it is too long to simulate: %s", brief(f))
	}
	return outgrown
}

// excused reports whether a failure is the simulation's doing. Unless the test has really failed already, it then skips it.
func (s *session) excused(o *protocol.Outcome, r run) bool {
	kind, why := o.Failure.Kind, ""
	switch afterOthers := o.Prelude.WarmUps+len(o.Prelude.Seeds) > 0; {
	case s.adoptee == nil:
	case r.Unavailable:
		why = "it needs the real world"
	case kind == trace.Nondeterminism, !r.Costly && !o.FileReplays:
		why = "its runs do not repeat, so it depends on something real"
	case afterOthers && (kind == trace.Deadlock || kind == trace.Livelock):
		why = "it waits for something that ended with an earlier run"
	}
	if why != "" && !s.convicted {
		s.decline("%s: %s", why, brief(o.Failure))
	}
	s.convicted = s.convicted || why == ""
	return why != ""
}

func (s *session) decline(format string, args ...any) {
	why := fmt.Sprintf(format, args...)
	s.emit(protocol.Event{Type: protocol.Skipped, Text: why})
	panic(skip("racelab: " + why))
}

// brief is a failure's place and first line. Its kind would mislead, as it is no verdict.
func brief(f *trace.Failure) string {
	line, _, _ := strings.Cut(f.Message, "\n")
	if f.Site.File == "" {
		return line
	}
	return f.Site.String() + ": " + line
}
