//go:build !racelab

package netsim

// The stock standard library has no hooks.
func install(hooks) {}
