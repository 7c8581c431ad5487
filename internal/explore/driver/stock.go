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

// setAdopter has package testing pass each top-level test to adopt, rather than run it.
func setAdopter(adopt func(*testing.T, func(*testing.T))) {}
