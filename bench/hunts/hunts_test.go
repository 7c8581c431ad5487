package hunts

import (
	"flag"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/racelab/racelab/bench/deep"
	"github.com/racelab/racelab/bench/zoo"
	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
)

var bases = flag.Uint64("bases", 0, "hunt each bug from so many bases")

// hunt prints a line for each base: the bug, whether it was found, the runs and the seconds.
func hunt(t *testing.T, name string, body func(*sim.T), opts ...sim.Option) {
	if *bases == 0 {
		t.Skip("run by make hunts")
	}
	t.Run(name, func(t *testing.T) {
		for base := range *bases {
			t.Run(fmt.Sprint(base+1), func(t *testing.T) { // so that the process that confirms a failure does no other hunt
				report := sim.Explore(t, body, append(opts, sim.Base(base+1), sim.NoShrink(), sim.Workers(1))...)
				fmt.Println("hunt", name, report.Failure != nil, report.Runs, report.Elapsed.Seconds())
			})
		}
	})
}

func TestZoo(t *testing.T) {
	for _, bug := range zoo.All() {
		hunt(t, bug.Name, func(t *sim.T) { bug.Program(t, false) }, sim.Runs(10_000), clock.Stalls(bug.Stalls))
	}
}

type drawingT struct{ *sim.T }

func (t drawingT) Draw(n int) int { return rapid.IntRange(0, n-1).Draw(t.Rapid(), "input") }

func TestDeep(t *testing.T) {
	for _, bug := range deep.All() {
		hunt(t, bug.Name, func(t *sim.T) { bug.Program(drawingT{t}, false) }, sim.Runs(100_000))
	}
}
