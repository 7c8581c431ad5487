package driver

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// Tests that expect a bubble to hang look for these texts in what they recover.
const (
	bubbleBlocked = "deadlock: all goroutines in bubble are blocked"
	bubbleLeaked  = "deadlock: main bubble goroutine has exited but blocked goroutines remain"
)

// Settle is synctest.Wait.
func (hooks) Settle() { sched.Current().Settle() }

// Bubble is a synctest bubble: a node whose clock starts at the epoch and moves by itself, and
// whose goroutines must all have ended once f has and they can do no more.
func (hooks) Bubble(f func()) {
	w := sched.Current()
	w.Clock.StopStalls() // a bubble promises that time waits for its goroutines
	defer w.Clock.BeExact()()
	returned := make(chan struct{})
	bubble := w.StartNode("synctest", func() {
		defer close(returned)
		f()
	})
	defer w.Retire(bubble)
	w.Embed(bubble)
	bubble.Clock().Skips = true
	bubble.SetSkew(-w.Now() - w.Clock.Ahead())

	var deadlock *trace.Failure
	bubble.OnDeadlock = func(f *trace.Failure) {
		deadlock = f
		close(returned)
	}
	<-returned
	w.Settle()
	if deadlock != nil {
		panic(sched.Recoverable{Text: bubbleBlocked, Failure: deadlock})
	}
	if live := w.LiveOn(bubble); live > 0 {
		leak := "synctest: the bubble's main goroutine has exited, and " + report.Count(live, "blocked goroutine") + " will never end"
		panic(sched.Recoverable{Text: bubbleLeaked, Failure: sched.Assertion(leak)})
	}
}
