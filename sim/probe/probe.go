// Package probe puts fault points and assertions in production code.
//
// Outside a simulation every function here does nothing, and the package links
// neither the simulator nor package testing.
package probe

import "github.com/racelab/racelab/internal/model/hook"

// Fault reports whether the named fault should happen now. The seed decides:
// each run enables a random subset of the faults, each at its own rate. Outside
// a simulation it is always false.
func Fault(name string) bool {
	return hook.Engine != nil && hook.Engine.Fault(name)
}

// Sometimes counts the runs in which cond was true. With sim.MustReach, an
// exploration fails if there was none.
func Sometimes(name string, cond bool) {
	if hook.Engine != nil {
		hook.Engine.Sometimes(name, cond)
	}
}

// Always fails the run if cond is false.
func Always(name string, cond bool) {
	if hook.Engine != nil {
		hook.Engine.Always(name, cond)
	}
}
