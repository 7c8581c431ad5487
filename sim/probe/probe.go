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
	engine := hook.Engine()
	return engine != nil && engine.Fault(name)
}

// Sometimes counts the runs in which cond was true. With sim.MustReach, an
// exploration fails if there was none. The search goes on from the runs that made it true.
func Sometimes(name string, cond bool) {
	if engine := hook.Engine(); engine != nil {
		engine.Sometimes(name, cond)
	}
}

// Always fails the run if cond is false.
func Always(name string, cond bool) {
	if engine := hook.Engine(); engine != nil {
		engine.Always(name, cond)
	}
}

// Maximize asks the search to push a number up, such as a queue's length or a
// replica's lag. It goes on from each run that sets a new record, at the step
// that set it. Negate a number to push it down.
func Maximize(name string, value int64) {
	if engine := hook.Engine(); engine != nil {
		engine.Maximize(name, value)
	}
}
