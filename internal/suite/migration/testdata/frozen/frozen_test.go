package frozen

import (
	"os"
	"testing"

	"github.com/racelab/racelab/bench/zoo"
	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
)

var fixed = os.Getenv("FIXED") != ""

func TestCheck(t *testing.T) {
	for name, p := range All {
		t.Run(name, func(t *testing.T) {
			sim.Check(t, func(t *sim.T) { p.Run(t, fixed) }, p.Options...)
		})
	}
}

func TestZoo(t *testing.T) {
	for _, bug := range zoo.All() {
		t.Run(bug.Name, func(t *testing.T) {
			sim.Check(t, func(t *sim.T) { bug.Program(t, fixed) }, clock.Stalls(bug.Stalls))
		})
	}
}
