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

// hunt prints a line: the bug, whether it was found, the runs and the seconds.
func hunt(t *testing.T, name string, body func(*sim.T), opts ...sim.Option) {
	if flag.Lookup("sim.base").Value.String() == "" {
		t.Skip("run by make speed, or with -sim.base")
	}
	t.Run(name, func(t *testing.T) {
		report := sim.Explore(t, body, append(opts, sim.NoShrink())...)
		fmt.Println("hunt", name, report.Failure != nil, report.Runs, report.Elapsed.Seconds())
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
