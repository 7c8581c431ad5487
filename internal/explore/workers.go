package explore

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/internal/model/trace"
)

const (
	stretchTime = 100 * time.Millisecond // long enough to hide the round trip, short enough to waste little
	heartbeat   = 500 * time.Millisecond
	crashed     = "crash" // the Cause of a run that ended its process
)

// work is a worker's side: it runs each stretch that it is sent.
func (j *job) work(s *session) {
	signal.Ignore(os.Interrupt) // the parent decides, and closes our input
	stop, stretches := new(atomic.Bool), make(chan stretch, 1)
	go func() {
		defer close(stretches)
		defer stop.Store(true)
		for {
			var st stretch
			if requests.Decode(&st) != nil {
				return
			}
			stretches <- st
		}
	}()
	go func() {
		for range time.Tick(heartbeat) {
			send(reply{Alive: true})
		}
	}()
	search := s.newSearcher(stop)
	if search.counting = j.Counting; j.Careful {
		search.before = func(seed uint64) { send(reply{Seed: &seed}) }
	}
	for st := range stretches {
		t := search.runSafely(st)
		send(reply{Tally: &t})
	}
}

func (s *searcher) runSafely(st stretch) (t tally) {
	defer func() {
		if p := recover(); p != nil {
			wrong, ok := p.(misuse)
			if !ok {
				panic(p)
			}
			t.Misuse = wrong.Error()
		}
	}()
	return s.run(st)
}

// worker is the parent's side of one.
type worker struct {
	*session
	job   job
	child *child
	stop  *atomic.Bool
}

func (w *worker) start() bool {
	if w.child = w.startChild(w.job); w.child == nil {
		return false
	}
	if _, ok := w.child.next(startTime); !ok {
		w.child.end(0)
		w.child = nil
	}
	return w.child != nil
}

// try runs a stretch. If the worker dies or falls silent, it returns what is known of that instead.
func (w *worker) try(st stretch) (t *tally, death finding) {
	w.child.send(st)
	silence, closed := max(3*w.stuck, 15*time.Second), false
	for runs := 0; ; {
		if w.stop.Load() && !closed {
			closed = w.child.input.Close() == nil // it then sends what it has
		}
		r, ok := w.child.next(silence)
		switch {
		case r.Tally != nil:
			return r.Tally, death
		case r.Seed != nil:
			death.Seed, death.Run = *r.Seed, w.runNumber(st, runs)
			runs++
		case !ok:
			w.child.end(0)
			text := fmt.Sprintf("the process ended or hung during this run (%v)\n%s", w.child.cmd.ProcessState, strings.TrimSpace(string(w.child.printed)))
			if w.child = nil; runs > 0 {
				death.Failure, death.Costly = &trace.Failure{Kind: trace.Panic, Cause: crashed, Message: text}, true
			}
			return nil, death
		}
	}
}

// run returns a stretch's tally. After a death, a careful worker repeats the stretch to learn the seed.
func (w *worker) run(st stretch) tally {
	for {
		if w.child == nil && !w.start() {
			return tally{Misuse: "a worker process ended, and another could not be started; try -sim.workers=1"}
		}
		t, death := w.try(st)
		switch {
		case t != nil:
			return *t
		case death.Failure != nil:
			w.stop.Store(true)
			return tally{Runs: death.Run - w.firstRun(st.First) + 1, Findings: []finding{death}}
		case w.stop.Load():
			return tally{}
		case w.job.Careful:
			return tally{Misuse: "worker processes keep ending between runs; try -sim.workers=1"}
		}
		w.job.Careful = true
	}
}

// spread explores in worker processes from a batch on. It reports false if they cannot be started.
func (a *totals) spread(batch, count int, stop *atomic.Bool) bool {
	workers := make([]*worker, count)
	var wg sync.WaitGroup
	var failed atomic.Bool
	for i := range workers {
		workers[i] = &worker{session: a.session, stop: stop, job: job{Work: true, Mode: a.mode, Counting: a.watched()}}
		wg.Go(func() { failed.CompareAndSwap(false, !workers[i].start()) })
	}
	wg.Wait()

	// Each stretch's result has its place in line, so that tallies are added in the order of their runs.
	line, quit := make(chan chan tally, 64*count), make(chan struct{})
	var dealing sync.Mutex
	deal := func(size int) (stretch, chan tally) {
		dealing.Lock()
		defer dealing.Unlock()
		left := (a.settings.Runs - a.firstRun(batch)) / (a.firstRun(1) - a.firstRun(0))
		if a.firstRun(batch) >= a.settings.Runs || stop.Load() || failed.Load() {
			return stretch{}, nil
		}
		st, result := stretch{batch, max(1, min(size, left/count))}, make(chan tally, 1)
		select {
		case line <- result:
			batch += st.Batches
			return st, result
		case <-quit:
			return stretch{}, nil
		}
	}
	for _, w := range workers {
		wg.Go(func() {
			for st, result := deal(1); result != nil; {
				t := w.run(st)
				result <- t
				st, result = deal(min(4*st.Batches, int(stretchTime*time.Duration(st.Batches)/(t.Took+1))))
			}
			if w.child != nil {
				w.child.end(exitTime)
			}
		})
	}
	go func() {
		wg.Wait()
		close(line)
	}()
	defer func() {
		if close(quit); !failed.Load() {
			stop.Store(true)
		}
		for range line {
		}
	}()
	for result := range line {
		if !a.add(<-result) {
			break
		}
	}
	if failed.Load() {
		a.note("worker processes did not come to this simulation, so it ran in one process")
	}
	return !failed.Load()
}
