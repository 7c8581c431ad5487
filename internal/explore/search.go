package explore

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/strategy"
)

// An exploration is a sequence of batches of runs. A run's seed depends only on
// the base and on its own batch, so any process can take any batch, and the
// failure with the lowest run number is the verdict however they are shared out.

// stretch is consecutive batches of this shard.
type stretch struct{ First, Batches int }

// finding is a run that needs a closer look.
type finding struct {
	Run         int // from 0
	Seed        uint64
	Hash        uint64
	Failure     *trace.Failure // nil if the run passed, but not in the same way twice
	Costly      bool
	History     []uint64 // the seeds that its process had run before
	Unavailable bool
}

// tally is what came of a stretch.
type tally struct {
	Runs, Discarded int
	Conditions      map[string]int
	Distinct        sketch
	Findings        []finding
	Hashes          []protocol.SeedHash
	Features        sched.Features
	Matched         []string // patterns of PanicIn
	Took            time.Duration
	Misuse          string
}

const (
	costlySteps   = 1_000_000
	shortRun      = 10_000 // steps up to which a repeat also checks that recording changes nothing
	mostHistory   = 100_000
	progressEvery = 200 * time.Millisecond
	spreadAfter   = 300 * time.Millisecond // workers are not worth starting for less
)

// searcher runs stretches in this process.
type searcher struct {
	*session
	seeded   *strategy.Seeded
	plan     *strategy.Search
	stop     *atomic.Bool
	causes   map[string]bool // found already
	counting bool            // someone wants to know how many schedules were distinct
	batches  int
	ballast  []byte
	before   func(seed uint64)
	sofar    func(*tally)
}

func (s *session) newSearcher(stop *atomic.Bool) *searcher {
	seeded := strategy.NewSeeded()
	return &searcher{session: s, seeded: seeded, plan: strategy.NewSearch(s.Base, seeded, s.uniform), stop: stop, causes: map[string]bool{}}
}

func (s *settings) firstRun(batch int) int { return (batch*s.shards + s.shard) * strategy.Batch }

// runNumber returns the number of the nth run of a stretch.
func (s *settings) runNumber(st stretch, n int) int {
	return s.firstRun(st.First+n/strategy.Batch) + n%strategy.Batch
}

func (s *searcher) run(st stretch) (t tally) {
	began := time.Now()
	t.Conditions = map[string]int{}
	for batch := st.First; batch < st.First+st.Batches; batch++ {
		first := s.firstRun(batch)
		s.easeCollector()
		for i := first; i < min(first+strategy.Batch, s.Runs) && !s.stop.Load() && !s.decided(&t); i++ {
			s.runOne(i, &t)
		}
	}
	t.Matched, t.Features, t.Took = s.matchedPatterns(), s.features, time.Since(began)
	return t
}

// easeCollector makes collections rarer and shorter, once an exploration has proved long.
// A test's heap is so small that otherwise one is under way much of the time.
func (s *searcher) easeCollector() {
	if s.batches++; s.batches == 8 {
		s.ballast = make([]byte, 16<<20) // never touched; it only raises the collector's goal
	}
	runtime.Gosched() // a world never enters Go's scheduler, which is what starts the collector's workers
}

func (s *searcher) decided(t *tally) bool {
	return s.mode != protocol.ModeAll && len(t.Findings) > 0 && t.Findings[len(t.Findings)-1].Failure != nil
}

func (s *searcher) runOne(i int, t *tally) {
	seed := s.plan.Seed(i)
	if s.before != nil {
		s.before(seed)
	}
	result := s.fromSeed(s.seeded, seed, false)
	sched.CountConditions(t.Conditions)
	if t.Runs++; result.Discarded {
		t.Discarded++
	}
	if s.counting {
		t.Distinct.add(result.Hash)
	}
	found := finding{Run: i, Seed: seed, Hash: result.Hash, Failure: result.Failure, Costly: result.Costly, History: s.history, Unavailable: result.Unavailable}
	s.ran(seed)
	switch {
	case s.mode == protocol.ModeHashes:
		t.Hashes = append(t.Hashes, protocol.SeedHash{Seed: hex(seed), Hash: hex(result.Hash)})
	case result.Failure != nil:
		if !s.causes[result.Failure.Cause] {
			s.causes[result.Failure.Cause] = true
			t.Findings = append(t.Findings, found)
		}
		if (result.Costly || result.Steps > costlySteps) && s.mode == protocol.ModeAll {
			s.stop.Store(true) // more such runs would take minutes
		}
	case i > 0 && i&(i-1) == 0 && !s.unchecked: // a thinning sample is run twice
		if s.ran(seed); s.fromSeed(s.spare(), seed, result.Steps <= shortRun).Hash != result.Hash {
			t.Findings, s.unchecked = append(t.Findings, found), true
		}
	}
	if s.sofar != nil {
		s.sofar(t)
	}
}

func (s *session) ran(seed uint64) {
	if len(s.history) < mostHistory {
		s.history = append(s.history, seed)
	}
}

// totals gathers tallies in the order of their runs.
type totals struct {
	*session
	Report
	distinct sketch
	matched  []string
	causes   map[string]bool
	told     time.Time
}

// add takes the next tally, and reports whether the exploration goes on.
func (a *totals) add(t tally) bool {
	if t.Misuse != "" {
		misusef("%s", t.Misuse)
	}
	a.Runs += t.Runs
	a.Discarded += t.Discarded
	for name, n := range t.Conditions {
		a.Conditions[name] += n
	}
	a.distinct.merge(t.Distinct)
	a.features |= t.Features
	a.matched = append(a.matched, slices.DeleteFunc(t.Matched, func(p string) bool { return slices.Contains(a.matched, p) })...)
	a.Distinct, a.Elapsed = min(a.distinct.count(), a.Runs), time.Since(a.began)
	if len(t.Hashes) > 0 {
		a.emit(protocol.Event{Type: protocol.Hashes, Hashes: t.Hashes})
	}
	for _, f := range t.Findings {
		if f.Failure == nil {
			a.found(a.checkDeterminism(f), false)
		} else if !a.causes[f.Failure.Cause] {
			a.causes[f.Failure.Cause] = true
			a.found(a.investigate(f))
		}
		if a.Failed() && a.mode != protocol.ModeAll {
			return false
		}
	}
	a.progress(&tally{})
	return true
}

func (a *totals) found(o *protocol.Outcome, unavailable bool) {
	if o == nil {
		return
	}
	if a.check {
		a.emit(protocol.Event{Type: protocol.Found, Outcome: o})
	}
	if !a.Failed() {
		a.Outcome, a.Unavailable = o, unavailable
	}
}

// progress tells simrun how far the exploration is, counting a tally that is still open.
func (a *totals) progress(open *tally) {
	if !a.check || !a.watched() || time.Since(a.told) < progressEvery {
		return
	}
	stats := a.Stats
	stats.Runs, stats.Elapsed, stats.Conditions = stats.Runs+open.Runs, time.Since(a.began), maps.Clone(a.Conditions)
	stats.Distinct = min(stats.Runs, stats.Distinct+open.Distinct.count())
	for name, n := range open.Conditions {
		stats.Conditions[name] += n
	}
	a.told = time.Now()
	a.emit(protocol.Event{Type: protocol.Progress, Stats: &stats})
}

// search explores from the base. saved is what the saved seeds came to.
func (s *session) search(saved Report) Report {
	a := &totals{session: s, Report: saved, causes: map[string]bool{}}
	a.Conditions = map[string]int{}
	if saved.Failed() {
		a.causes[saved.Outcome.Failure.Cause] = true
	}
	stop, interrupted := new(atomic.Bool), new(atomic.Bool)
	if s.budget > 0 {
		defer time.AfterFunc(s.budget, func() { stop.Store(true) }).Stop()
	}
	if s.mode == protocol.ModeAll {
		defer onInterrupt(func() { interrupted.Store(true); stop.Store(true) })()
	}
	if s.Exhaustive {
		a.exhaust(stop)
	} else {
		a.sample(stop)
	}
	if !a.Failed() && !interrupted.Load() && s.mode != protocol.ModeHashes {
		a.judge()
	}
	return a.Report
}

func onInterrupt(f func()) (cancel func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		for range signals {
			f()
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

func (a *totals) sample(stop *atomic.Bool) {
	workers := a.Workers
	if a.mode == protocol.ModeHashes {
		workers = 1
	}
	spreadAt := time.Duration(0)
	if workers == 0 && a.long {
		workers, spreadAt = runtime.GOMAXPROCS(0), spreadAfter
	}
	local := a.newSearcher(stop)
	if local.counting = a.watched(); local.counting {
		local.sofar = a.progress
	}
	for batch := 0; a.firstRun(batch) < a.settings.Runs && !stop.Load(); batch++ {
		if workers > 1 && time.Since(a.began) >= spreadAt && a.firstRun(batch+1) < a.settings.Runs {
			if a.spread(batch, workers, stop) {
				return
			}
			workers = 1
		}
		if !a.add(local.run(stretch{batch, 1})) {
			return
		}
	}
}

// judge looks at an exploration in which no run failed.
func (a *totals) judge() {
	runs := a.Runs
	if runs > 0 && a.Discarded == runs {
		misusef("all %s were skipped or discarded, so nothing was tested: loosen the generators' filters, or skip the test outside the simulation", report.Count(runs, "run"))
	}
	if runs == 0 { // a shard with nothing to do
		return
	}
	for _, pattern := range a.PanicIn {
		if !slices.Contains(a.matched, pattern) {
			misusef("sim.PanicIn(%q) matched no function that reached a scheduling point or shared memory in %s: a pattern is a regular expression, or text with *, for names such as pkg.(*Type).method",
				pattern, report.Count(runs, "run"))
		}
	}
	var missed []string
	for _, name := range a.MustReach {
		if n, seen := a.Conditions[name]; !seen {
			missed = append(missed, fmt.Sprintf("%q (no run came to a probe of that name)", name))
		} else if n == 0 {
			missed = append(missed, fmt.Sprintf("%q", name))
		}
	}
	if len(missed) > 0 {
		message := fmt.Sprintf("not reached in %s: %s", report.Count(runs, "run"), strings.Join(missed, ", "))
		a.found(&protocol.Outcome{
			Identity: a.id, Dir: packageDir, Base: hex(a.Base),
			Failure: &trace.Failure{Kind: trace.Unreached, Message: message, Cause: string(trace.Unreached)},
		}, false)
		return
	}
	summary := report.Count(runs, "run") + " passed, from base " + hex(a.Base)
	if a.Exhausted {
		summary = "all " + report.Count(runs, "schedule") + " pass"
		if a.Bound >= 0 {
			summary += ", with up to " + report.Count(a.Bound, "preemption")
		}
	}
	a.Notes = append(a.Notes, cmp.Or(a.unfinished(), summary))
}
