// Package explore drives many runs of one simulation: it searches, confirms a
// failure in a fresh process, shrinks it, saves it and replays it. It is also the
// test binary's side of package protocol.
package explore

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
)

// Program is the code under test.
type Program struct {
	Body     func()
	Inputs   Inputs // nil if it draws none
	Classify func(value any) (discard, assertion bool, message string)
	Adoptee  Adoptee // nil unless it is an ordinary test
}

// Inputs is a run's second recorded stream, from which rapid draws.
type Inputs interface {
	FromSeed(seed uint64, record bool)
	FromWords(words []uint64, record bool)
	Drawn() ([]uint64, []choice.Span) // by the last run, if recorded
}

// Report is what a simulation came to.
type Report struct {
	protocol.Stats
	Outcome     *protocol.Outcome // a failing run, or the replayed one; else nil
	Steps       int               // of a replayed run
	Virtual     time.Duration     // of a replayed run
	Unavailable bool              // the failure is that the test needs the real world
	Notes       []string          // worth telling even if nothing failed
}

// Failed reports whether a run failed.
func (r Report) Failed() bool { return r.Outcome != nil && r.Outcome.Failure != nil }

// Check explores p as a test does: it replays the test's saved seeds first,
// and saves the seed of a new failure. It does not fail tb; see Tell.
func Check(tb testing.TB, p Program, opts Options) Report {
	tb.Helper()
	return conduct(tb, p, opts, true, (*session).explore)
}

// Explore is Check without the saved seeds.
func Explore(tb testing.TB, p Program, opts Options) Report {
	tb.Helper()
	return conduct(tb, p, opts, false, (*session).explore)
}

// Replay performs the run that a seed or a seed file describes.
func Replay(tb testing.TB, seed string, p Program, opts Options) Report {
	tb.Helper()
	return conduct(tb, p, opts, false, func(s *session) Report {
		s.seed = seed
		return s.replay(false)
	})
}

// Tell logs r, and stops the test as failed if r has a failure.
func Tell(tb testing.TB, r Report) {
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

// session is one call of Check, Explore or Replay.
type session struct {
	settings
	*runner
	tb    testing.TB
	id    protocol.Identity
	check bool // a failure is the test's, rather than something it expects
	began time.Time

	history   []uint64 // the seeds run so far, while they are few enough to name in a seed file
	unchecked bool     // there is no point in running seeds twice any more
	notes     []string

	adoptee   Adoptee
	lengthy   bool // a run of the adoptee passed after very many steps
	convicted bool // a failure was not excused
}

// misuse and skip leave a session by panicking, and end its test.
type (
	misuse struct{ error }
	skip   string
)

func misusef(format string, args ...any) { panic(misuse{fmt.Errorf(format, args...)}) }

// Nested is the message for a simulation inside another.
const Nested = "a simulation cannot start inside another: call sim.Check, Explore, Replay and CheckRapid from the test itself, not from a body"

// oneWorld makes parallel tests take turns: a process has one world.
var oneWorld sync.Mutex

func conduct(tb testing.TB, p Program, opts Options, check bool, work func(*session) Report) Report {
	if w := sched.Current(); w != nil {
		w.Misuse(Nested)
	}
	tb.Helper()
	// An adopted test may pass in ways that differ, through no fault of its own.
	s := &session{tb: tb, check: check, adoptee: p.Adoptee, unchecked: p.Adoptee != nil}
	s.id = identify(tb)
	r, err := s.attempt(p, opts, work)
	var skipped skip
	switch {
	case errors.As(err, &skipped):
		tb.Skip(string(skipped))
	case err != nil:
		s.emit(protocol.Event{Type: protocol.Misuse, Text: err.Error()})
		tb.Fatal("racelab: " + err.Error())
	}
	remember(s.id, r)
	return r
}

func (s skip) Error() string { return string(s) }

func (s *session) attempt(p Program, opts Options, work func(*session) Report) (r Report, err error) {
	if err := twin.Err(); err != nil {
		return r, err
	}
	if s.settings, err = resolve(opts); err != nil {
		return r, err
	}
	if !s.HasBase {
		s.Base = rand.Uint64()
	}
	s.id.Stalls, s.id.Adopted, s.id.Leaks = s.Stalls, s.Adopted, s.Adopted && !s.AllowLeaks
	if job := currentJob(); job != nil {
		if served {
			return r, errServed
		}
		if known, ok := job.recall(s.id); ok {
			return known, nil
		}
		s.mode, s.seed, s.Workers, s.unchecked = "", "", 1, true
		if job.Target.Test == s.id.Test && job.Target.Call == s.id.Call {
			work = job.serve
		}
	}
	err = exclusively(s.stuck, func() {
		s.runner, s.began = newRunner(p, &s.settings, s.id), time.Now()
		s.failedBefore, s.outer = s.tb.Failed(), s.tb
		r = work(s)
		r.Notes = slices.Concat(s.notes, s.features.Notes(), r.Notes)
	})
	return r, err
}

// exclusively runs f with the world to itself, on a goroutine that is not locked to a thread.
func exclusively(stuck time.Duration, f func()) (err error) {
	oneWorld.Lock()
	defer oneWorld.Unlock()
	defer sched.Watch(stuck)()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			switch p := recover().(type) {
			case nil:
			case misuse:
				err = p.error
			case skip:
				err = p
			default:
				panic(p)
			}
		}()
		f()
	}()
	<-done
	return err
}

var (
	packageDir, _ = os.Getwd() // before a test can change it
	thisBinary    = sync.OnceValue(func() protocol.Identity {
		id := protocol.Identity{GoVersion: runtime.Version(), BuildMode: twin.Mode()}
		info, ok := debug.ReadBuildInfo()
		if !ok {
			return id
		}
		id.Package = strings.TrimSuffix(info.Path, ".test")
		for _, s := range info.Settings {
			if s.Key == "-tags" {
				id.Tags = strings.Join(slices.DeleteFunc(strings.Split(s.Value, ","), func(tag string) bool { return tag == "racelab" }), ",")
			}
		}
		return id
	})
)

func identify(tb testing.TB) protocol.Identity {
	id := thisBinary()
	id.Test, id.Call, id.Short = tb.Name(), nextCall(tb), testing.Short()
	if steps := flag.Lookup("rapid.steps"); steps != nil {
		id.RapidSteps, _ = strconv.Atoi(steps.Value.String())
	}
	return id
}

// explore is the work of Check and Explore.
func (s *session) explore() Report {
	switch {
	case s.seed != "":
		return s.replayAsked()
	case s.mode != "" && !s.check: // the test judges this exploration itself, so simrun has no say in it
		s.mode = ""
	case s.mode == protocol.ModeList:
		s.emit(protocol.Event{Type: protocol.Begin})
		return Report{}
	}
	return s.exploreAfresh()
}

func (s *session) exploreAfresh() Report {
	tell := func(e protocol.Event) {
		if s.check {
			s.emit(e)
		}
	}
	tell(protocol.Event{Type: protocol.Begin})
	var r Report
	if s.check && s.mode != protocol.ModeHashes {
		r = s.replaySaved()
	}
	if s.convicted = r.Failed(); s.adoptee != nil && !s.convicted && s.mode != protocol.ModeHashes {
		s.screen()
	}
	if !r.Failed() || s.mode == protocol.ModeAll {
		r = s.search(r)
	}
	tell(protocol.Event{Type: protocol.End, Stats: &r.Stats})
	return r
}

func (s *session) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

func hex(seed uint64) string { return fmt.Sprintf("%016x", seed) }

func crashNote(id protocol.Identity) string {
	if !rt.Instrumented {
		return ""
	}
	return fmt.Sprintf("racelab: the process crashed during a run of %s. To repeat it: go test %s -run %s -sim.seed=",
		id.Test, report.Quote(cmp.Or(id.Package, ".")), report.Quote(report.RunPattern(id.Test)))
}
