//go:build racelab

package driver

import "testing"

// The names here are documented in stock.go.

func init() { testing.Sim = hooks{} }

func StandIn(name string) *testing.T                      { return testing.SimStandIn(name) }
func IsStandIn(t *testing.T) bool                         { return testing.SimIsStandIn(t) }
func runTest(t *testing.T, function func(*testing.T))     { testing.SimRun(t, function) }
func setAdopter(adopt func(*testing.T, func(*testing.T))) { testing.SimAdopt = adopt }
