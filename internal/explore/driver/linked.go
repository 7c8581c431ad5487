//go:build racelab

package driver

import (
	"net"
	"runtime"
	"testing"
)

// The names here are documented in stock.go.

func init() { testing.Sim = hooks{} }

func StandIn(name string) *testing.T                  { return testing.SimStandIn(name) }
func IsStandIn(t *testing.T) bool                     { return testing.SimIsStandIn(t) }
func runTest(t *testing.T, function func(*testing.T)) { testing.SimRun(t, function) }
func listenAgain()                                    { net.RacelabListenAgain() }
func luckSoFar() (draws, walks uint64)                { return runtime.SimDraws, runtime.SimWalks }

func setAdopter(adopt func([]testing.InternalTest) []testing.InternalTest) {
	testing.SimAdopt, net.RacelabRunBegins = adopt, func() <-chan struct{} { return runBegins }
}
