package bench

import (
	"testing"

	"github.com/racelab/racelab/bench/zoo"
	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/internal/suite/golden"
	"github.com/racelab/racelab/sim"
)

func TestZooHashes(t *testing.T) {
	for _, bug := range zoo.All() {
		runs := 300 // into a second batch
		if bug.Buried != "" {
			runs = 40
		}
		t.Run(bug.Name, func(t *testing.T) {
			golden.Check(t, bug.Name, runs, func(t *sim.T) { bug.Program(t, false) }, clock.Stalls(bug.Stalls))
			golden.Check(t, bug.Name+", fixed", runs, func(t *sim.T) { bug.Program(t, true) }, clock.Stalls(bug.Stalls))
		})
	}
}
