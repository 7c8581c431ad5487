// Package workers spreads the run loop over child processes, with the verdict
// that one process would give.
package workers

import (
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/search/corpus"
)

const (
	// stretchTime is long enough to hide a round trip, and short enough to waste little after a failure.
	stretchTime = 100 * time.Millisecond

	// maxGrowth keeps one quick stretch from making the next far too long.
	maxGrowth = 4

	// maxAhead is how many stretches for each worker may wait behind a slow one.
	maxAhead = 64
)

// Config describes a pool.
type Config struct {
	Count    int
	Launcher *child.Launcher
	Work     child.Work
	Share    loop.Share
	Stuck    time.Duration         // how long a run may go without a scheduling point
	Finds    func() []corpus.Entry // all so far, which grow with each tally that is yielded; nil if batches do not learn
	Stop     *atomic.Bool          // the pool sets it too, when it ends
}

// Pool is the parent's side of some workers.
type Pool struct {
	config  Config
	workers []*worker

	// Each stretch takes a place in line when it is dealt, so that tallies come
	// out in the order of their runs. The line is closed once every worker has ended.
	line chan chan result
	quit chan struct{} // closed when no one reads results any more

	dealing   sync.Mutex // held from taking batches until they have their place in line
	nextBatch int
	brief     *bool // see corpus.Lag; nil until it is known

	// What has been yielded. A batch cannot be dealt until those that it learns from have.
	known atomic.Pointer[knowledge]
}

type knowledge struct {
	batches  int // all before this one
	finds    []corpus.Entry
	outdated chan struct{} // closed when there is more
}

type result struct {
	tally *loop.Tally
	err   error
	end   int // the batch after its stretch
}

func (r result) endsInCrash() bool {
	return r.tally != nil && slices.ContainsFunc(r.tally.Findings, func(f loop.Finding) bool { return f.Number > 0 && f.Run.Cause() == loop.CauseCrash })
}

// Start returns a pool whose Tallies must then be read, or nil if some worker does not come to the simulation.
func Start(config Config) *Pool {
	p := &Pool{config: config, line: make(chan chan result, maxAhead*config.Count), quit: make(chan struct{})}
	var wg sync.WaitGroup
	for range config.Count {
		w := &worker{config: config}
		p.workers = append(p.workers, w)
		wg.Go(w.start)
	}
	wg.Wait()
	if !slices.ContainsFunc(p.workers, func(w *worker) bool { return w.process == nil }) {
		return p
	}
	for _, w := range p.workers {
		wg.Go(w.end)
	}
	wg.Wait()
	return nil
}

// Tallies runs the share from a batch on. Unless that is the first, brief is what the earlier
// tallies said. When it returns, the workers are gone.
func (p *Pool) Tallies(firstBatch int, brief bool) iter.Seq2[*loop.Tally, error] {
	return func(yield func(*loop.Tally, error) bool) {
		p.nextBatch = firstBatch
		if firstBatch > 0 || p.config.Finds == nil {
			p.brief = &brief
		}
		p.publish(firstBatch)
		var wg sync.WaitGroup
		for _, w := range p.workers {
			wg.Go(func() { p.keepBusy(w) })
		}
		go func() {
			wg.Wait()
			close(p.line)
		}()
		defer p.shutDown()
		for place := range p.line {
			r := <-place
			if r.endsInCrash() { // only now, so that an earlier stretch has had time to find its own
				p.config.Stop.Store(true)
			}
			if !yield(r.tally, r.err) {
				return
			}
			p.publish(r.end)
		}
	}
}

func (p *Pool) publish(batches int) {
	k := &knowledge{batches: batches, outdated: make(chan struct{})}
	if p.config.Finds != nil {
		k.finds = p.config.Finds()
	}
	if old := p.known.Swap(k); old != nil {
		close(old.outdated)
	}
}

// awaitKnowledge returns what a batch needs, or nil if the work is over first.
func (p *Pool) awaitKnowledge(batch int) *knowledge {
	for {
		k := p.known.Load()
		if p.config.Finds == nil || batch-p.lag(batch) < k.batches {
			return k
		}
		select {
		case <-k.outdated:
		case <-p.quit:
			return nil
		}
	}
}

func (p *Pool) shutDown() {
	close(p.quit)
	p.config.Stop.Store(true)
	for range p.line {
	}
}

func (p *Pool) keepBusy(w *worker) {
	defer w.end()
	for size := 1; ; {
		st, place := p.deal(w, size)
		if place == nil {
			return
		}
		tally, err := w.run(st)
		r := result{tally, err, st.First + st.Batches}
		if place <- r; err != nil || r.endsInCrash() {
			return
		}
		size = nextSize(st.Batches, tally.Took)
	}
}

// nextSize returns how many batches should take about stretchTime, given what the last ones took.
func nextSize(batches int, took time.Duration) int {
	return min(maxGrowth*batches, int(stretchTime*time.Duration(batches)/(took+1)))
}

// deal returns a stretch of about this size and its place in line, or no place if the work is over.
func (p *Pool) deal(w *worker, size int) (loop.Stretch, chan result) {
	p.dealing.Lock()
	defer p.dealing.Unlock()
	if !p.config.Share.Has(p.nextBatch) || p.config.Stop.Load() {
		return loop.Stretch{}, nil
	}
	if p.brief == nil && p.nextBatch >= corpus.LeastLag && !p.tryFirstRun(w) {
		return loop.Stretch{}, nil
	}
	evenShare := p.config.Share.BatchesLeft(p.nextBatch) / p.config.Count // so that all end together
	if p.config.Finds != nil {                                            // so that no worker need wait for another's stretch
		size = min(size, p.lag(p.nextBatch)/(p.config.Count+1))
	}
	st := loop.Stretch{First: p.nextBatch, Batches: max(1, min(size, evenShare))}
	known := p.awaitKnowledge(st.First + st.Batches - 1)
	if known == nil || p.config.Stop.Load() {
		return loop.Stretch{}, nil
	}
	st.Finds, st.Brief = known.finds, p.brief != nil && *p.brief
	place := make(chan result, 1)
	select {
	case p.line <- place:
		p.nextBatch += st.Batches
		return st, place
	case <-p.quit:
		return loop.Stretch{}, nil
	}
}

func (p *Pool) lag(batch int) int { return corpus.Lag(batch, p.brief == nil || *p.brief) }

// tryFirstRun has w repeat that run to see whether it is brief, since its whole batch may take long.
// It reports whether the work goes on. The run does not count again, but a failure of it does.
func (p *Pool) tryFirstRun(w *worker) bool {
	tally, err := w.run(loop.Stretch{Batches: 1, OneRun: true, Finds: p.known.Load().finds})
	p.brief = new(err == nil && tally.Brief)
	place := make(chan result, 1)
	if err == nil {
		tally = &loop.Tally{Findings: tally.Findings, Deaths: tally.Deaths}
	}
	place <- result{tally, err, p.nextBatch}
	select {
	case p.line <- place:
		return err == nil
	case <-p.quit:
		return false
	}
}
