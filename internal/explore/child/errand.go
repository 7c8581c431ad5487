package child

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// Send has a fresh process perform an errand. It returns nil if none comes to the simulation.
// A run that the end of Asking cuts short is discarded, and one that ends its process has failed.
func (l *Launcher) Send(e runner.Errand) *runner.Done {
	cut := &runner.Done{Result: sched.Result{Discarded: true}}
	p := l.startAndAwait(l.Asking, Job{Errand: &e})
	if p == nil {
		if l.Asking.Err() != nil {
			return cut
		}
		return nil
	}
	defer p.killAfter(l.Asking)()
	reply, _ := p.Next(longestErrand)
	p.End(ExitTime)
	switch {
	case reply.Done != nil:
		return reply.Done
	case l.Asking.Err() != nil:
		return cut
	}
	died := &trace.Failure{Kind: trace.Panic, Cause: loop.CauseCrash, Message: report.WorkerDied(p.Exit())}
	return &runner.Done{Result: sched.Result{Failure: died, Costly: true}}
}

// longestErrand is only for a process whose own watchdog has stopped too.
const longestErrand = 15 * StartTime
