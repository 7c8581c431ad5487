package explore

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/mutate"
	"github.com/racelab/racelab/internal/search/shrink"
)

// This file finds today's run for the failure in a seed file with an older stamp.
// It knows nothing of what has changed since, and writes no file.

// Each of a migration's two searches gets as many runs as take migrationSteps, within
// these bounds. The file of a fixed bug pays for both in every go test.
const (
	migrationSteps     = 16_000_000
	leastMigrationRuns = 128
	mostMigrationRuns  = 5000

	// migrationTime is for runs whose cost is not in their steps. The least runs are made however slow.
	migrationTime = 30 * time.Second

	// simrun migrate is run once, so it tries this many times as hard.
	rewriteFactor = 10

	// settleTries is how often a run may change in fresh processes before it is taken not to replay.
	settleTries = 3
)

// migration is the search for an older file's failure, and what has come of it.
type migration struct {
	session *session
	file    *protocol.Outcome
	goal    shrink.Goal

	reproduced *protocol.Outcome // the closest run so far that resembles the file's, or nil
	others     []loop.Finding    // the first failure of each other cause
	runs       int
}

// migrate gives an older file's source its migration. It is called between beginReplay and its end.
func (s *session) migrate(src *source) error {
	file := src.file
	if file == nil || !file.IsOlder() || file.Failure == nil || s.lacksDetectorFor(file) {
		return nil
	}
	m := &migration{session: s, file: file}
	src.migration = m
	for _, stage := range []func() error{m.replay, m.searchNear, m.fitAfresh, m.hunt} {
		if err := stage(); err != nil || m.isDone() {
			return err
		}
	}
	return nil
}

func (m *migration) isDone() bool {
	o := m.reproduced
	return o != nil && o.FileReplays && o.Failure.SameCause(m.file.Failure) || m.session.cutoff.Search.Err() != nil
}

// replay tries the file as it stands, which also shows what a run costs.
func (m *migration) replay() error {
	o, err := m.try(child.Question{Script: &m.file.Script, Prelude: m.file.Prelude})
	if err != nil {
		return err
	}
	steps, _ := lengthOf(o)
	m.goal = shrink.Goal{
		Failure: m.file.Failure, Enough: trace.Same, LeastRuns: leastMigrationRuns, Time: migrationTime,
		Runs: min(max(migrationSteps/(steps+1), leastMigrationRuns), mostMigrationRuns),
	}
	if m.session.settings.Mode == protocol.ModeMigrate {
		m.goal.Runs, m.goal.LeastRuns, m.goal.Time = rewriteFactor*m.goal.Runs, rewriteFactor*m.goal.LeastRuns, rewriteFactor*m.goal.Time
	}
	return nil
}

func (m *migration) searchNear() error {
	findings, runs, err := m.session.searchNear(m.file, m.goal)
	m.runs += runs
	if err != nil {
		return err
	}
	return m.weigh(findings)
}

// fitAfresh is for a failure that needs the first run of a process, or a few runs before it.
func (m *migration) fitAfresh() error {
	readings, err := m.session.runner.Readings(m.file.Script)
	if err != nil || len(m.file.Script.Choices) == 0 {
		return err
	}
	for variant := 0; variant < mutate.PlainFits && !m.isDone(); variant++ {
		if _, err := m.try(child.Question{Script: &readings[0], Fit: &variant, Prelude: m.file.Prelude}); err != nil {
			return err
		}
	}
	return nil
}

// hunt searches in a fresh process, so that the runs which a failure needs before it are known.
func (m *migration) hunt() error {
	s := m.session
	hunt := loop.Hunt{Goal: m.goal, Base: m.file.Script.Noise, SeedsOnly: len(m.file.Prelude.Seeds) > 0}
	hunt.Goal.Runs = max(hunt.Goal.Runs, 2*len(m.file.Prelude.Seeds))
	answer := s.children.AskUntil(s.cutoff.Search, child.Question{Hunt: &hunt})
	if answer == nil && !m.isDone() {
		findings, stats, err := hunt.Run(s.cutoff.Search, s.runner)
		if err != nil {
			return err
		}
		answer = &child.Answer{Findings: findings, Runs: stats.Runs}
	}
	if answer == nil {
		return nil
	}
	m.runs += answer.Runs
	return m.weigh(closestFirst(answer.Findings, m.file.Failure))
}

// try performs one run: in a fresh process, or else in this one.
func (m *migration) try(q child.Question) (_ *protocol.Outcome, err error) {
	q.StartUp = m.file.StartUp
	answer := m.session.children.Ask(q)
	if answer == nil {
		if answer, err = q.Perform(m.session.runner); err != nil {
			return nil, err
		}
	}
	m.runs++
	o := answer.Outcome
	o.Prelude, o.FileReplays = q.Prelude, true
	if o.Failure.LikenessTo(m.file.Failure) == trace.Unlike {
		m.addOther(loop.Finding{Run: runner.Recording{Result: sched.Result{Failure: o.Failure}, Script: o.Script}})
	}
	m.keepIfCloser(o)
	return o, nil
}

// weigh shrinks and confirms each finding that may be closer than the closest so far.
func (m *migration) weigh(findings []loop.Finding) error {
	s := m.session
	for _, f := range findings {
		if f.Failure().LikenessTo(m.file.Failure) == trace.Unlike {
			m.addOther(f)
			continue
		}
		if m.rank(f.Failure(), true) <= m.bestRank() {
			continue
		}
		repeat, err := s.record(f)
		if err != nil {
			return err
		}
		shrunk, err := s.shrinkIfRepeated(f, repeat)
		if err != nil {
			return err
		}
		o, err := s.confirmer().Failure(f, repeat, shrunk)
		if err != nil {
			return err
		}
		if !o.Failure.Resembles(m.file.Failure) { // it did not repeat, but it was seen
			m.addOther(f)
		}
		m.keepIfCloser(o)
	}
	return nil
}

func (m *migration) addOther(f loop.Finding) {
	if !slices.ContainsFunc(m.others, func(known loop.Finding) bool { return known.Run.Cause() == f.Run.Cause() }) {
		m.others = append(m.others, f)
		m.session.investigated = append(m.session.investigated, f.Run.Cause())
	}
}

func (m *migration) keepIfCloser(o *protocol.Outcome) {
	if m.rank(o.Failure, o.FileReplays) > m.bestRank() {
		o.SeedReplays = false // the file is what repeats it
		m.reproduced = o
	}
}

// rank is higher for a failure that is more like the file's, and among equals for one that
// a fresh process repeats. It is 0 for one that does not resemble it.
func (m *migration) rank(f *trace.Failure, replays bool) int {
	likeness := f.LikenessTo(m.file.Failure)
	switch {
	case likeness < trace.Moved:
		return 0
	case replays:
		return 2*int(likeness) + 1
	}
	return 2 * int(likeness)
}

func (m *migration) bestRank() int {
	if m.reproduced == nil {
		return 0
	}
	return m.rank(m.reproduced.Failure, m.reproduced.FileReplays)
}

func closestFirst(findings []loop.Finding, recorded *trace.Failure) []loop.Finding {
	slices.SortStableFunc(findings, func(a, b loop.Finding) int {
		return cmp.Compare(b.Failure().LikenessTo(recorded), a.Failure().LikenessTo(recorded))
	})
	return findings
}

// lengthOf returns the steps and the virtual time of a run, as far as its trace tells.
func lengthOf(o *protocol.Outcome) (int, time.Duration) {
	if o.Trace == nil || len(o.Trace.Steps) == 0 {
		return 0, 0
	}
	last := o.Trace.Steps[len(o.Trace.Steps)-1]
	return last.N, last.Time
}

// offerRewrite tells simrun migrate what came of the file that it asked about. The outcome
// is Exact if it is the file's failure, and a fresh process gives just that run from its script.
func (s *session) offerRewrite(src source, replayed *protocol.Outcome) {
	asked, askedErr := os.Stat(s.settings.Seed)
	own, ownErr := os.Stat(src.text)
	if s.settings.Mode != protocol.ModeMigrate || askedErr != nil || ownErr != nil || !os.SameFile(asked, own) {
		return
	}
	o := *replayed
	o.Exact = false
	for i := 0; i < settleTries && !o.Exact && src.reproduced() != nil; i++ {
		fresh := s.children.Ask(child.Question{Script: &o.Script, Prelude: o.Prelude, StartUp: o.StartUp})
		if !fresh.FailsLike(o.Failure) {
			break
		}
		now := fresh.Outcome
		o.Exact = now.Hash == o.Hash && now.Failure.Repeats(o.Failure)
		o.Script, o.StartUp, o.Hash, o.Failure = now.Script, now.StartUp, now.Hash, now.Failure
	}
	o.Trace = nil // simrun has no use for it
	s.events.Emit(protocol.Event{Type: protocol.Replayed, Outcome: &o})
}
