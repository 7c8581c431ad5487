// Package hook connects sim/probe to the engine. It imports none of racelab, so that
// production code which uses probes links none of the simulator.
package hook

// Probes is the engine's side of sim/probe. Each method does nothing when its
// caller is not part of a simulation.
type Probes interface {
	Fault(name string) bool
	Sometimes(name string, cond bool)
	Always(name string, cond bool)
	Maximize(name string, value int64)
}
