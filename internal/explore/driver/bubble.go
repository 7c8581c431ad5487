package driver

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// Tests that expect a bubble to hang look for these texts in what they recover.
const (
	bubbleBlocked = "deadlock: all goroutines in bubble are blocked"
	bubbleLeaked  = "deadlock: main bubble goroutine has exited but blocked goroutines remain"
)

// Settle is synctest.Wait.
func (hooks) Settle() { sched.Current().Waiters.Settle() }

// Bubble is a synctest bubble: a node whose clock starts at the epoch, and
// whose goroutines must all have ended once f has and they can do no more.
func (hooks) Bubble(f func()) {
	w := sched.Current()
	w.Clock.StopStalls() // a bubble promises that time waits for its goroutines
	defer w.Clock.BeExact()()
	returned := make(chan struct{})
	bubble := w.Nodes.Start("synctest", func() {
		defer close(returned)
		f()
	})
	defer bubble.Retire()
	bubble.Embed()
	bubble.SetSkew(-w.Now() - w.Clock.Ahead())

	var deadlock *trace.Failure
	panics := w.Rules() >= choice.SecondRules
	if panics {
		bubble.OnDeadlock(func(f *trace.Failure) {
			deadlock = f
			close(returned)
		})
	}
	<-returned
	w.Waiters.Settle()
	switch {
	case deadlock != nil:
		panic(sched.Recoverable{Text: bubbleBlocked, Failure: deadlock})
	case bubble.Live() == 0:
	case panics:
		panic(sched.Recoverable{Text: bubbleLeaked, Failure: sched.Assertion(describeLeak(bubble))})
	default:
		w.Verdict.Fail(describeLeak(bubble))
	}
}

func describeLeak(bubble *sched.Node) string {
	return "synctest: the bubble's main goroutine has exited, and " + report.Count(bubble.Live(), "blocked goroutine") + " will never end"
}
