package explore

import (
	"iter"
	"os"
	"os/signal"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/workers"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/searcher"
)

const (
	progressEvery = 200 * time.Millisecond // often enough for simrun's counter to look alive
	workersAfter  = 300 * time.Millisecond // workers are not worth starting for less
)

// search performs an exploration's runs, here or in workers, and adds up what
// comes of them. It looks into nothing and saves nothing.
type search struct {
	session    *session
	share      loop.Share
	local      *loop.Loop
	exhaustive *searcher.Exhaustive // nil if the runs are sampled

	stop        atomic.Bool
	interrupted atomic.Bool // by a signal, which sets stop too

	totals       loop.Totals
	causes       map[string]bool // of the failures so far, from any process
	elapsed      time.Duration   // up to the last tally, so without the last failure's shrinking
	lastProgress time.Time
}

// newSearch prepares a search in a process that has run the seeds of history.
func (s *session) newSearch(history []uint64) *search {
	search := &search{session: s, causes: map[string]bool{}}
	config := s.loopConfig()
	config.Stop = &search.stop
	config.History = history
	if s.events.Listening() {
		config.CountDistinct = true
		config.AfterRun = search.tellProgress
	}
	var proposer searcher.Searcher
	if s.settings.Exhaustive {
		search.exhaustive = searcher.NewExhaustive(s.settings.Base, s.settings.Bound)
		proposer = search.exhaustive
		config.Share.Shard = protocol.Unsharded
		s.runner.ForgetSeed()
	} else {
		proposer = searcher.NewSampled(s.settings.Base, s.settings.Uniform)
	}
	search.share = config.Share
	search.local = loop.New(s.runner, proposer, config)
	return search
}

// loopConfig returns what the loops of a test's process and of its workers have in common.
func (s *session) loopConfig() loop.Config {
	return loop.Config{
		Share:      loop.Share{Runs: s.settings.Runs, Shard: s.settings.Shard},
		RepeatSome: s.repeatSome,
		AllCauses:  s.settings.AllCauses(),
		ListHashes: s.settings.Mode == protocol.ModeHashes,
	}
}

// continueFrom counts in a saved seed's failure, so that the search does not find it again.
func (s *search) continueFrom(saved protocol.Report) {
	if saved.Failed() {
		s.causes[saved.Outcome.Failure.Cause] = true
		s.totals.Add(&loop.Tally{Runs: saved.Runs})
	}
}

// stopOnTimeOrSignal ends the search when its time is up, or tidily on a signal if simrun wants that.
func (s *search) stopOnTimeOrSignal() (cancel func()) {
	var timeUp <-chan time.Time
	if limit := s.session.settings.Time; limit > 0 {
		timeUp = time.After(limit)
	}
	signals := make(chan os.Signal, 1)
	if s.session.settings.Mode == protocol.ModeAll {
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	} else if timeUp == nil {
		return func() {}
	}
	cancelled := make(chan struct{})
	go func() {
		for {
			select {
			case <-cancelled:
				return
			case <-signals:
				s.interrupted.Store(true)
			case <-timeUp:
			}
			s.stop.Store(true)
		}
	}()
	return func() {
		signal.Stop(signals)
		close(cancelled)
	}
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
	count, after := s.workersWanted()
	for batch := 0; s.share.Has(batch) && !s.local.Stopped(); batch++ {
		if count > 1 && time.Since(s.session.began) >= after && s.share.Has(batch+1) {
			pool := s.startWorkers(count)
			if pool != nil {
				pool.Tallies(batch)(yield)
				return
			}
			s.session.note(report.OneProcess)
			count = 1
		}
		if !yield(s.local.Run(loop.Stretch{First: batch, Batches: 1})) {
			return
		}
	}
}

// workersWanted returns how many processes should search, and after how long.
func (s *search) workersWanted() (count int, after time.Duration) {
	asked := &s.session.settings
	switch {
	case asked.Exhaustive, asked.Mode == protocol.ModeHashes:
		return 1, 0
	case asked.Workers == 0 && asked.Long:
		return runtime.GOMAXPROCS(0), workersAfter
	}
	return asked.Workers, 0
}

func (s *search) startWorkers(count int) *workers.Pool {
	return workers.Start(workers.Config{
		Count:    count,
		Launcher: s.session.children,
		Work:     child.Work{Mode: s.session.settings.Mode, CountDistinct: s.session.events.Listening()},
		Share:    s.share,
		Stuck:    s.session.settings.Stuck,
		Stop:     &s.stop,
	})
}

func (s *search) add(t *loop.Tally) {
	s.totals.Add(t)
	s.session.runner.AddFeatures(t.Features)
	s.elapsed = time.Since(s.session.began)
	if len(t.Hashes) > 0 {
		s.session.events.Emit(protocol.Event{Type: protocol.Hashes, Hashes: t.Hashes})
	}
}

func (s *search) stats() protocol.Stats { return s.statsWith(&loop.Tally{}, s.elapsed) }

func (s *search) statsWith(open *loop.Tally, elapsed time.Duration) protocol.Stats {
	stats := s.totals.Stats(open)
	stats.Elapsed = elapsed
	if s.exhaustive != nil {
		stats.Distinct = stats.Runs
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
