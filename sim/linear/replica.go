package linear

import (
	"math"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
)

// leastPatience is the points after which a replica's call counts as spinning, beside twice what the run's calls took.
const leastPatience = 20_000

// A replica is a fresh object that gets a run's calls one at a time. Each has its
// own goroutine, since it may block, and comes no sooner after the object's birth than in the run.
type replica struct {
	*run
	stage  sched.Stage
	pinned bool // it begins with the run's random numbers

	object   instance
	shift    time.Duration // from the run's clock to its own
	attempts [32]*attempt  // by index in run.calls
}

// An attempt is a call on a replica.
type attempt struct {
	outcome
	task   *sched.Task
	waited bool // it did not return at once
}

// renew drops the object and its goroutines for a fresh one. It reports whether the constructor returned.
func (p *replica) renew() bool {
	p.stage.Clear()
	p.object, p.attempts = nil, [32]*attempt{}
	task := p.stage.Go(func() { p.object = p.model.fresh() })
	if p.pinned {
		task.Noise = p.noise
	}
	p.settle()
	p.await(func() bool { return p.object != nil }, 0)
	p.shift = p.stage.Now() - p.born
	return p.object != nil
}

func (p *replica) settle() { p.stage.Settle(leastPatience + 2*int(p.work)) }

// await lets time pass until done, for as long as the run would and no less than least.
func (p *replica) await(done func() bool, least time.Duration) {
	until := p.stage.Now() + least
	for moves := 0; !done() && (moves < mostMoves || p.stage.Now() < until) && p.stage.Advance(math.MaxInt64); moves++ {
		p.settle()
	}
}

// reach lets time pass up to a moment of the run.
func (p *replica) reach(at time.Duration) {
	for at += p.shift; p.stage.Now() < at && p.stage.Advance(at); {
		p.settle()
	}
	p.stage.Reach(at)
}

func (p *replica) start(q request) *attempt {
	a, object := new(attempt), p.object
	a.task = p.stage.Go(func() { a.perform(object, q) })
	return a
}

// A move is one call in an order.
type move struct {
	call  int
	waits bool   // the call is left blocked, and the next one begins
	pick  uint32 // which ready case its first select takes
}

// play makes a move. Unless that waits, the call gets time to return.
func (p *replica) play(m move) *attempt {
	c, a := p.calls[m.call], p.attempts[m.call]
	if a == nil {
		p.reach(c.begin.Time)
		a = p.start(c.request)
		a.task.Selects, p.attempts[m.call] = m.pick, a
		if p.pinned {
			a.task.Noise = c.noise
		}
	}
	p.settle()
	if a.waited = a.ending == pending; a.waited && !m.waits {
		p.await(func() bool { return a.ending != pending }, c.end.Time-c.begin.Time)
	}
	return a
}

// sleeps reports whether a call that has not returned waits for nothing but time.
func (a *attempt) sleeps() bool {
	timer, _ := a.task.Awaits()
	return timer && a.task.WaitsFor() != "select"
}
