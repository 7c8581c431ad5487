package sched

import (
	"slices"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/verdict"
)

// FailWaiting is Fail for a wait that was in vain. The failure lists what the other goroutines wait for.
func (v *Verdict) FailWaiting(message string) {
	rt.Enter()
	defer rt.Leave()
	if v.w.untraced(v.w.running) {
		v.Fail(message)
		return
	}
	others := slices.DeleteFunc(v.unfinished(), func(g verdict.Goroutine) bool { return g.ID == v.w.running.ID })
	f := Assertion(message)
	f.Waits, f.Unlisted = verdict.Waits(others)
	v.fail(f)
	v.failing = v.w.running
}
