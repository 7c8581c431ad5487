package explore

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/shrink"
)

var seedsDir = filepath.Join("testdata", "seeds")

func (s *session) outcomeOf(r run) *protocol.Outcome {
	o := &protocol.Outcome{Identity: s.id, Dir: packageDir}
	setRun(o, r)
	return o
}

func setRun(o *protocol.Outcome, r run) {
	o.Script, o.Hash, o.Failure, o.Trace = r.script, hex(r.Hash), r.Failure, r.Trace
}

// investigate turns a failing run of the search into a report: it records the
// run, shrinks it, confirms it in a fresh process and saves it.
func (s *session) investigate(f finding) (o *protocol.Outcome, unavailable bool) {
	if s.outgrown(f.Failure) {
		return nil, false
	}
	defer s.keepRaces()()
	first := run{}
	first.Failure, first.Hash, first.Costly, first.Unavailable = f.Failure, f.Hash, f.Costly, f.Unavailable
	again := first
	if f.Failure.Cause != "stuck" && f.Failure.Cause != crashed {
		again = s.patiently(func() run { return s.recordSeed(f.Seed) })
	}
	switch {
	case again.Costly || again.Unavailable:
		// Another try would take seconds, or depend on the real world.
		o = s.outcomeOf(again)
		o.SeedReplays = again.Trace != nil || f.Failure.Cause == crashed
		if !o.SeedReplays {
			o.Failure.Message += "\nits seed is " + hex(f.Seed)
		}
	case again.cause() == f.Failure.Cause:
		o = s.shrunk(again)
		if s.confirm(o, f) {
			break
		}
		fallthrough
	default:
		o = s.confirmAfterHistory(f, again, o)
	}
	if s.excused(o, again) {
		return nil, false
	}
	o.Seed, o.Base, o.Run = hex(f.Seed), hex(s.Base), f.Run+1
	s.finish(o)
	return o, again.Unavailable
}

// investigateScript is investigate for a run that no seed decides.
func (s *session) investigateScript(first run, number int) (o *protocol.Outcome, unavailable bool) {
	defer s.keepRaces()()
	again := first
	if !first.Costly {
		again = s.patiently(func() run { return s.recordScript(first.script) })
	}
	if again.cause() == first.cause() && !again.Costly && !again.Unavailable {
		o = s.shrunk(again)
	} else if o = s.outcomeOf(again); !again.Unavailable {
		o = s.outcomeOf(first)
	}
	if !again.Costly && !s.confirmFile(o, protocol.Prelude{}) && !s.confirmFile(o, protocol.Prelude{WarmUps: 1}) {
		o.Notes = append(o.Notes, notConfirmed)
	}
	o.Base, o.Run = hex(s.Base), number
	s.finish(o)
	return o, again.Unavailable
}

func (s *session) shrunk(r run) *protocol.Outcome {
	o := s.outcomeOf(r)
	o.PreemptionsWas, o.FaultsWas = report.Preemptions(r.script), report.Faults(r.script)
	if s.NoShrink {
		return o
	}
	best := shrink.Shrink(s.runner, r.attempt(), time.Now().Add(s.ShrinkTime))
	if final := s.recordScript(best.Script); final.cause() == r.cause() {
		setRun(o, final)
		o.Shrunk = true
	}
	return o
}

const (
	notConfirmed = "this failure was not seen again in a fresh process, so it may depend on what other tests, or earlier parts of this one, leave behind"
	notReached   = "a fresh process did not come to this simulation, so the failure was confirmed in this process only"
	stateAdvice  = "Look for a global, a sync.Once or a cache that outlives a run; a goroutine that a global Once starts ends with its run."
)

// confirm tries the outcome's script and the finding's seed, each alone in a fresh process.
func (s *session) confirm(o *protocol.Outcome, f finding) bool {
	var bySeed, byScript *answer
	var wg sync.WaitGroup
	wg.Go(func() { bySeed = s.ask(job{Seed: &f.Seed}) })
	byScript = s.ask(job{Script: &o.Script})
	wg.Wait()
	if byScript == nil {
		o.Notes = append(o.Notes, notReached)
		return s.recordScript(o.Script).cause() == o.Failure.Cause && s.recordSeed(f.Seed).cause() == o.Failure.Cause
	}
	o.SeedReplays = bySeed.fails(o.Failure)
	return s.accept(o, byScript, protocol.Prelude{}) || s.confirmFile(o, protocol.Prelude{WarmUps: 1})
}

func (s *session) confirmFile(o *protocol.Outcome, prelude protocol.Prelude) bool {
	return s.accept(o, s.ask(job{Script: &o.Script, Prelude: prelude}), prelude)
}

// accept takes the fresh process's run for the outcome's, since that is what a replay will show.
func (s *session) accept(o *protocol.Outcome, fresh *answer, prelude protocol.Prelude) bool {
	if !fresh.fails(o.Failure) {
		return false
	}
	if prelude.WarmUps > 0 {
		o.Notes = append(o.Notes, s.explainPrelude("a warm-up run", fresh))
	}
	o.Prelude, o.FileReplays = prelude, true
	if fresh.Outcome.Hash != o.Hash {
		o.Script, o.Hash, o.Failure, o.Trace = fresh.Outcome.Script, fresh.Outcome.Hash, fresh.Outcome.Failure, fresh.Outcome.Trace
	}
	return true
}

func (s *session) explainPrelude(what string, failing *answer) string {
	text := "this failure depends on state from earlier runs: it needs " + what + " first, as the seed file says. " + stateAdvice
	if alone := s.ask(job{Script: &failing.Outcome.Script}); alone != nil {
		if difference := report.FirstDifference(alone.Outcome.Trace, failing.Outcome.Trace); difference != "" {
			text += "\nAlone, and after that, " + difference
		}
	}
	return text
}

// confirmAfterHistory handles a failure that depends on the state of the process,
// or on something that no seed decides. inProcess is its outcome here, if it recurred.
func (s *session) confirmAfterHistory(f finding, again run, inProcess *protocol.Outcome) *protocol.Outcome {
	preludes := [][]uint64{nil}
	if n := len(f.History); n > 0 {
		preludes = append(preludes, f.History[n-1:])
	}
	if n := len(f.History); n > 1 && n < mostHistory {
		preludes = append(preludes, f.History)
	}
	for _, seeds := range preludes {
		prelude := protocol.Prelude{Seeds: slices.Clone(seeds)}
		fresh := s.ask(job{Seed: &f.Seed, Prelude: prelude})
		if fresh == nil {
			break
		}
		o := fresh.Outcome
		if !fresh.fails(f.Failure) || !s.confirmFile(o, prelude) {
			continue
		}
		o.PreemptionsWas, o.FaultsWas, o.SeedReplays = report.Preemptions(o.Script), report.Faults(o.Script), len(seeds) == 0
		if len(seeds) > 0 {
			o.Notes = append(o.Notes, s.explainPrelude(report.Count(len(seeds), "earlier run"), fresh))
		} else if inProcess == nil {
			o.Notes = append(o.Notes, "this failure shows only in the first run of a process, so it was not shrunk. "+stateAdvice)
		}
		return o
	}
	if o := s.checkDeterminism(f); o != nil {
		o.Failure.Message += "\none run failed: " + report.Verdict(f.Failure)
		return o
	}
	if inProcess == nil {
		inProcess = s.outcomeOf(again)
		inProcess.Failure = &trace.Failure{
			Kind: trace.Nondeterminism, Cause: string(trace.Nondeterminism),
			Message: fmt.Sprintf("seed %s failed once, and not when it was run again: %s\n%s", hex(f.Seed), report.Verdict(f.Failure), likelyCauses),
		}
		inProcess.Trace = nil
		return inProcess
	}
	inProcess.Notes = append(inProcess.Notes, notConfirmed)
	return inProcess
}

// finish saves the outcome, where a test's failure belongs or where no seed can stand for it.
func (s *session) finish(o *protocol.Outcome) {
	o.Notes = append(o.Notes, s.features.Notes()...)
	if o.Trace == nil || o.Failure.Kind == trace.Nondeterminism || currentJob() != nil {
		return
	}
	path := filepath.Join(seedsDir, seedfile.Name(o))
	if !s.check {
		if o.Seed != "" && (o.SeedReplays || !o.FileReplays) {
			return
		}
		dir, err := os.MkdirTemp("", "racelab-")
		path = filepath.Join(cmp.Or(dir, os.TempDir()), seedfile.Name(o))
		if err != nil {
			o.Notes = append(o.Notes, err.Error())
		}
	}
	if err := seedfile.Write(inPackage(path), o); err != nil {
		o.SeedText = string(seedfile.Marshal(o))
		o.Notes = append(o.Notes, "the seed file could not be saved: "+err.Error())
		return
	}
	o.SeedFile = path
}

func inPackage(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(packageDir, path)
}
