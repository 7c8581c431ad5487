//go:build !racelab

package driver

import "testing"

// Without the patch there is no world, and so nothing calls these.

var _ = hooks{}

// StandIn returns a fresh T, whose failures, logs and cleanups are those of the caller's run.
func StandIn(name string) *testing.T { return new(testing.T) }

// IsStandIn reports whether the caller is in a world, and t is a stand-in or a subtest of one.
func IsStandIn(t *testing.T) bool { return false }

// runTest runs a function as package testing runs a test, on the caller's goroutine.
func runTest(t *testing.T, function func(*testing.T)) { function(t) }

// listenAgain gives the caller's run a simulated listener for each real one.
func listenAgain() {}

// luckSoFar counts the random numbers of all runs, and those of them that shuffled a map.
func luckSoFar() (draws, walks uint64) { return 0, 0 }

// setAdopter has package testing run the tests that adopt returns, and lets a run wake the servers that wait outside it.
func setAdopter(adopt func([]testing.InternalTest) []testing.InternalTest) {}
