// Package clock controls what virtual time does.
//
// Inside a simulation, package time itself is virtual. Time stands still while
// code runs, and jumps to the next timer when every goroutine is blocked, so an
// hour's sleep costs nothing. That needs no import. This package adds the ways
// in which real time is less kind: it passes while code runs, and each machine
// has its own idea of it.
package clock

import (
	"fmt"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore"
	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/sim"
)

// Stalls lets time pass while goroutines could run, by up to max in all in each
// run, as on a machine that is overloaded or collecting garbage. A timeout can
// then fire although the work that it guards was about to finish.
func Stalls(max time.Duration) sim.Option {
	return sim.Option(bridge.NewOption(func(o *explore.Options) {
		o.Stalls = max
		if max < 0 {
			o.Invalid = fmt.Sprintf("clock.Stalls(%v): the argument must not be negative", max)
		}
	}))
}

// Clock is the clock of one node. It belongs to the machine, so its settings
// survive a crash and a restart.
type Clock struct{ node *sched.Node }

// Of returns the clock that n's goroutines read through package time.
func Of(n *sim.Node) *Clock { return &Clock{(*bridge.Node)(n).Unwrap()} }

// Skew sets the wall clock to d ahead of true time, or behind if d is negative.
// Monotonic readings, such as time.Since, and timers are not affected.
func (c *Clock) Skew(d time.Duration) {
	c.change("is skewed by "+d.String(), func() { c.node.SetSkew(d) })
}

// Jump steps the wall clock by d from where it is, as a time daemon does.
// Monotonic readings, such as time.Since, and timers are not affected.
func (c *Clock) Jump(d time.Duration) {
	c.change("jumps by "+d.String(), func() { c.node.Jump(d) })
}

// Drift makes the clock gain that share of the time that passes: 0.01 runs 1%
// fast, -0.01 runs 1% slow, and 0 keeps true time again. It affects wall time,
// monotonic time and timers alike. The gain must be from -0.99 to 99.
func (c *Clock) Drift(gain float64) {
	if !(gain >= -0.99 && gain <= 99) {
		world().Misuse("clock: Drift(%v): the gain must be from -0.99 to 99; 0.01 runs 1%% fast", gain)
	}
	c.change(fmt.Sprintf("drifts by %+.4g%%", 100*gain), func() { c.node.SetRate(1 + gain) })
}

// change applies a setting at a scheduling point, and puts it in the trace.
func (c *Clock) change(what string, apply func()) {
	w := world()
	w.Point(trace.OpNode, nil)
	w.Enter()
	defer w.Leave()
	text := c.node.Name + "'s clock " + what
	w.Mix(choice.HashString(text))
	w.Note(trace.Step{Op: trace.OpFault, Text: text})
	apply()
}

func world() *sched.World {
	w := sched.Current()
	if w == nil {
		panic("clock: a Clock was used outside its simulation")
	}
	return w
}
