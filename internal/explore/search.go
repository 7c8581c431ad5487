package explore

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/explore/workers"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/corpus"
	"github.com/racelab/racelab/internal/search/searcher"
)

const (
	progressEvery = 200 * time.Millisecond // often enough for simrun's counter to look alive
	workersAfter  = 300 * time.Millisecond // workers are not worth starting for less

	// luckRuns end the search of an adopted test whose runs differ only in map orders and random numbers.
	luckRuns = 20_000
)

// search performs an exploration's runs, here or in workers, and adds up what
// comes of them. It looks into nothing and saves nothing.
type search struct {
	session    *session
	share      loop.Share
	local      *loop.Loop
	exhaustive *searcher.Exhaustive // nil if the runs are sampled
	guided     *searcher.Guided     // nil unless they learn
	learnt     corpus.Log
	told       int       // how many of its finds the local loop has
	brief      bool      // see loop.Stretch
	kept       *keptRuns // nil unless there is a corpus on disk
	revisited  int       // of its runs

	stop  atomic.Bool
	limit context.Context // sets stop when it ends

	totals       loop.Totals
	causes       map[string]bool // of the failures so far, from any process
	elapsed      time.Duration   // up to the last tally, so without the last failure's shrinking
	lastProgress time.Time
	saturated    bool // it ended because an adopted test's schedules only repeated
}

// newSearch prepares a search in a process that has run the seeds of history.
func (s *session) newSearch(history []uint64) *search {
	search := &search{session: s, causes: map[string]bool{}, limit: context.Background()}
	if share := s.settings.RaceShare; share != nil {
		for _, cause := range share.Known {
			search.causes[cause] = true
		}
	}
	config := s.loopConfig()
	config.Stop = &search.stop
	config.History = history
	config.NeedsChoice = s.triage.MayHaveOneSchedule() && !s.settings.HasRuns && s.settings.Mode != protocol.ModeHashes
	if s.events.Listening() {
		config.AfterRun = search.tellProgress
	}
	var proposer searcher.Searcher
	proposer, search.exhaustive = newSearcher(&s.settings, s.runner)
	if search.exhaustive != nil {
		config.Share.Shard = protocol.Unsharded
	}
	search.guided, _ = proposer.(*searcher.Guided)
	search.share = config.Share
	search.local = loop.New(s.runner, proposer, config)
	return search
}

// startOver begins an exhaustive search again.
func (s *search) startOver() {
	var proposer searcher.Searcher
	proposer, s.exhaustive = newSearcher(&s.session.settings, s.session.runner)
	s.local.StartOver(proposer)
	s.totals, s.causes = loop.Totals{}, map[string]bool{}
}

// newSearcher returns the searcher that the settings ask for: twice if it is exhaustive.
func newSearcher(s *settings.Settings, r *runner.Runner) (searcher.Searcher, *searcher.Exhaustive) {
	if !s.Exhaustive {
		sampled := searcher.NewSampled(s.Base, s.Search)
		if !s.Learns() {
			return sampled, nil
		}
		return searcher.NewGuided(sampled, s.Base, corpus.New(s.Signals, r.WordsUsed), s.Search.Aim), nil
	}
	r.ForgetSeed()
	exhaustive := searcher.NewExhaustive(s.Base, s.Bound, r.Drawn)
	return exhaustive, exhaustive
}

// loopConfig returns what the loops of a test's process and of its workers have in common.
func (s *session) loopConfig() loop.Config {
	return loop.Config{
		Share:      loop.Share{Runs: s.settings.Runs, Shard: s.settings.Shard},
		Base:       s.settings.Base,
		RepeatSome: s.repeatSome,
		AllCauses:  s.settings.AllCauses(),
		ListHashes: s.settings.Mode == protocol.ModeHashes,
	}
}

// continueFrom counts in the failures of saved seeds, so that the search does not find them again.
func (s *search) continueFrom(saved protocol.Report) {
	for _, cause := range s.session.causes {
		s.causes[cause] = true
	}
	s.totals.Add(&loop.Tally{Runs: saved.Runs})
}

// stopOnTime ends the search when its own time is up, or at the cutoff.
func (s *search) stopOnTime() (cancel func()) {
	s.limit, cancel = context.WithCancel(s.session.cutoff.Search)
	if budget := s.session.settings.Time; budget > 0 {
		if s.session.adopted != nil { // its screening counts too
			budget -= time.Since(s.session.began)
		}
		if _, oneRun := s.session.triage.Pass(); budget <= oneRun {
			cancel()
		}
		timer := time.AfterFunc(budget, cancel)
		context.AfterFunc(s.limit, func() { timer.Stop() })
	}
	s.stop.Store(s.limit.Err() != nil)
	context.AfterFunc(s.limit, func() { s.stop.Store(true) })
	return cancel
}

// findings yields the runs that need a closer look, in order, and only the first failure of each cause.
func (s *search) findings() iter.Seq2[loop.Finding, error] {
	return func(yield func(loop.Finding, error) bool) {
		for tally, err := range s.tallies {
			if err != nil {
				yield(loop.Finding{}, err)
				return
			}
			s.add(tally)
			for _, f := range tally.Findings {
				if f.Failure() != nil {
					if s.causes[f.Run.Cause()] {
						continue
					}
					s.causes[f.Run.Cause()] = true
				}
				if !yield(f, nil) {
					return
				}
			}
			s.tellProgress(&loop.Tally{})
		}
	}
}

// tallies runs batches in this process, until they end or workers take over.
func (s *search) tallies(yield func(*loop.Tally, error) bool) {
	if pass, _ := s.session.triage.Pass(); pass != nil && s.stop.Load() { // a long test need not run again
		yield(s.local.Credit(pass), nil)
		return
	}
	if s.kept != nil && !yield(s.revisit()) {
		return
	}
	count, after := s.workersWanted()
	for batch := 0; s.share.Has(batch) && !s.local.Stopped(); batch++ {
		if count > 1 && !s.stop.Load() && time.Since(s.session.began) >= after && s.share.Has(batch+1) {
			pool := s.startWorkers(count)
			count = 1
			if pool == nil && s.limit.Err() == nil {
				s.session.note(report.OneProcess)
			}
			if pool != nil && !s.drain(pool.Tallies(batch, s.brief), yield) {
				return
			}
		}
		news := s.learnt.Finds()[s.told:]
		s.told += len(news)
		if !yield(s.local.Run(loop.Stretch{First: batch, Batches: 1, Finds: news})) {
			return
		}
	}
}

// drain yields the workers' tallies. It reports whether the time ran out before they
// had made a run, which leaves one for this process to make.
func (s *search) drain(tallies iter.Seq2[*loop.Tally, error], yield func(*loop.Tally, error) bool) (noRuns bool) {
	for tally, err := range tallies {
		if !yield(tally, err) {
			return false
		}
	}
	return s.stats().Runs == 0
}

// workersWanted returns how many processes should search, and after how long.
func (s *search) workersWanted() (count int, after time.Duration) {
	asked := &s.session.settings
	switch {
	case asked.Exhaustive, asked.Mode == protocol.ModeHashes, s.session.triage.MayHaveOneSchedule() && !asked.HasRuns:
		return 1, 0
	case asked.Workers == 0 && asked.Long:
		return runtime.GOMAXPROCS(0), workersAfter
	}
	return asked.Workers, 0
}

func (s *search) startWorkers(count int) *workers.Pool {
	var finds func() []corpus.Entry
	if s.guided != nil {
		finds = s.learnt.Finds
	}
	return workers.Start(workers.Config{
		Finds:    finds,
		Count:    count,
		Launcher: s.session.children,
		Work:     child.Work{Mode: s.session.settings.Mode},
		Share:    s.share,
		Stuck:    s.session.settings.Stuck,
		Stop:     &s.stop,
	})
}

func (s *search) add(t *loop.Tally) {
	s.totals.Add(t)
	s.brief = s.brief || t.Brief
	s.learnt.Add(t.Finds)
	s.session.runner.AddFeatures(t.Features)
	s.session.runner.AddRemarks(t.Remarks)
	if asked := &s.session.settings; s.session.runner.Isolated() && !asked.HasRuns && !asked.Long { // such runs are slow
		s.stop.Store(true)
	}
	for _, state := range t.Deaths {
		s.session.note(report.WorkerReplaced(state))
	}
	s.elapsed = time.Since(s.session.began)
	if s.session.adopted != nil && !s.session.settings.HasRuns && s.totals.Saturated() && (!s.session.triage.VariesOnlyByLuck() || s.totals.Stats(&loop.Tally{}).Runs >= luckRuns) {
		s.saturated = true
		s.stop.Store(true)
	}
	if len(t.Hashes) > 0 {
		s.session.events.Emit(protocol.Event{Type: protocol.Hashes, Hashes: t.Hashes})
	}
}

func (s *search) stats() protocol.Stats { return s.statsWith(&loop.Tally{}, s.elapsed) }

func (s *search) statsWith(open *loop.Tally, elapsed time.Duration) protocol.Stats {
	stats := s.totals.Stats(open)
	stats.Elapsed = elapsed
	stats.Features, stats.LastGrowth = s.learnt.Coverage()
	asked := &s.session.settings
	stats.Bases = []string{protocol.Hex(asked.Base)}
	stats.Off = turnedOff(asked, &s.totals)
	stats.Scope = shardScope(s.share.Shard)
	if s.revisited > 0 {
		stats.Scope = append(stats.Scope, "begun from "+report.Count(s.revisited, "kept run"))
	}
	isComplete := stats.Runs >= s.share.Size()
	if s.exhaustive != nil {
		reach, _ := s.exhaustive.Reach() // judge reports the error
		stats.Exhausted = isExhausted(reach) && len(s.causes) == 0
		stats.Scope = exhaustiveScope(reach, asked.Bound)
		isComplete = isComplete || reach.Complete
	}
	if stats.Company = s.session.runner.Identity().With; stats.Company != "" {
		stats.Scope = append(stats.Scope, report.InCompany(stats.Company))
	}
	stats.Parallel = s.session.triage.IsParallel()
	stats.Choiceless = s.session.triage.MayHaveOneSchedule() || s.session.triage.VariesOnlyByLuck()
	stats.Settled, stats.Saturated = s.session.triage.InDoubt(), s.saturated
	switch {
	case s.local.FoundNoChoice():
		stats.Settled, isComplete = true, true
		stats.Scope = append(stats.Scope, report.OneSchedule)
	case s.saturated:
		stats.Scope = append(stats.Scope, report.Saturated)
	}
	if cause := context.Cause(s.limit); !isComplete && cause != nil && !errors.Is(cause, context.Canceled) {
		stats.Cut = cause.Error()
	}
	return stats
}

// tellProgress tells simrun how far the search is, counting a tally that is still open.
func (s *search) tellProgress(open *loop.Tally) {
	sink := s.session.checkEvents()
	if !sink.Listening() || time.Since(s.lastProgress) < progressEvery {
		return
	}
	s.lastProgress = time.Now()
	stats := s.statsWith(open, time.Since(s.session.began))
	sink.Emit(protocol.Event{Type: protocol.Progress, Stats: &stats})
}
