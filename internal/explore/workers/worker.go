package workers

import (
	"errors"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// A silent worker is taken to hang, but only well after its own watchdog should
// have reported a stuck run, and after many heartbeats.
const (
	silenceFactor = 3
	minSilence    = 15 * time.Second
)

// Silence returns after how long a process that says nothing is taken to hang.
func Silence(stuck time.Duration) time.Duration { return max(silenceFactor*stuck, minSilence) }

// worker is the parent's side of one worker, across the deaths of its processes.
type worker struct {
	config  Config
	process *child.Process // nil if none is running
	told    int            // how many of the finds that process has
	deaths  loop.Tally     // in the present stretch, that no run is known to cause
}

func (w *worker) start() { w.process, w.told = w.config.Launcher.StartWorker(w.config.Work), 0 }

func (w *worker) end() {
	if w.process != nil {
		w.process.End(child.ExitTime)
	}
}

// run returns the tally of a stretch that has all finds so far. After a death, a new process repeats the stretch
// and announces each seed, to show which one kills it.
func (w *worker) run(st loop.Stretch) (*loop.Tally, error) {
	w.deaths = loop.Tally{}
	for {
		if w.process == nil {
			w.start()
		}
		if w.process == nil && w.config.Stop.Load() {
			return w.withDeaths(new(loop.Tally)), nil
		}
		if w.process == nil {
			return nil, errors.New("a worker process ended, and another could not be started; try -sim.workers=1")
		}
		reply, crash := w.try(st)
		switch {
		case reply.Misuse != "":
			return nil, errors.New(reply.Misuse)
		case reply.Tally != nil:
			return w.withDeaths(reply.Tally), nil
		case crash != nil:
			return &loop.Tally{Runs: crash.Number - w.config.Share.FirstRun(st.First), Findings: []loop.Finding{*crash}}, nil
		case w.config.Stop.Load():
			return w.withDeaths(new(loop.Tally)), nil
		case w.config.Work.AnnounceSeeds:
			return nil, errors.New("worker processes keep ending between runs; try -sim.workers=1")
		}
		w.config.Work.AnnounceSeeds = true
	}
}

func (w *worker) withDeaths(t *loop.Tally) *loop.Tally {
	t.Deaths, t.Findings = w.deaths.Deaths, append(t.Findings, w.deaths.Findings...)
	return t
}

// try returns the reply that ends a stretch. If the process dies or hangs, it
// returns the run that was under way instead, or nothing if that is not known.
func (w *worker) try(st loop.Stretch) (reply child.Reply, crash *loop.Finding) {
	st.Finds, w.told = st.Finds[w.told:], len(st.Finds)
	w.process.Assign(st)
	silence := Silence(w.config.Stuck)
	for announced := 0; ; {
		if w.config.Stop.Load() {
			w.process.Dismiss()
		}
		reply, ok := w.process.Next(silence)
		switch {
		case !ok:
			failure := w.kill()
			if crash != nil {
				crash.Run.Result = sched.Result{Failure: failure, Costly: true}
			}
			return child.Reply{}, crash
		case reply.Tally != nil || reply.Misuse != "":
			return reply, nil
		case reply.Seed != nil:
			crash = &loop.Finding{Number: w.config.Share.NthRun(st, announced) + 1, HasSeed: !reply.Seedless, Seed: *reply.Seed}
			announced++
		}
	}
}

// kill makes sure that the process is gone, and describes its end. That is a
// failure even if it never recurs, unless someone else killed the process.
func (w *worker) kill() *trace.Failure {
	w.process.End(0)
	state, printed := w.process.Exit()
	w.process = nil
	failure := &trace.Failure{Kind: trace.Panic, Cause: loop.CauseCrash, Message: report.WorkerDied(state, printed)}
	if state == "signal: killed" {
		w.deaths.Deaths = append(w.deaths.Deaths, state)
	} else {
		w.deaths.Findings = append(w.deaths.Findings, loop.Finding{Run: runner.Recording{Result: sched.Result{Failure: failure, Costly: true}}})
	}
	return failure
}
