package bench

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/bench/internal/trial"
	"github.com/racelab/racelab/bench/zoo"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/simrun/symptom"
	"github.com/racelab/racelab/sim"
)

// amongTwins runs a bug beside the fixed twins of all the other small programs.
func amongTwins(bug zoo.Bug, small []zoo.Bug) func(*sim.T) {
	return func(t *sim.T) {
		var wg sync.WaitGroup
		for _, other := range small {
			wg.Go(func() { other.Program(t, other.Name != bug.Name) })
		}
		wg.Wait()
	}
}

// hardest returns the n wrong results that take the most runs by themselves. It uses bases that no table does.
func hardest(t *testing.T, n int, bugs []zoo.Bug) []zoo.Bug {
	const bases, offset = 21, 1000
	bugs = slices.DeleteFunc(slices.Clone(bugs), func(b zoo.Bug) bool { return b.Symptom != zoo.Assertion })
	runs := map[string]int{}
	for _, bug := range bugs {
		runs[bug.Name] = medianHunt(bases, func(base uint64) sim.Report {
			return explore(t, bug, false, sim.Base(offset+base), sim.Runs(trial.MaxRuns))
		}).Runs
	}
	slices.SortStableFunc(bugs, func(a, b zoo.Bug) int { return runs[b.Name] - runs[a.Name] })
	return bugs[:n]
}

// aimAt sets the aim that simrun would take from the log of one of the bug's failures.
func aimAt(t *testing.T, bug zoo.Bug) {
	log := explore(t, bug, false, sim.Base(1), sim.Runs(trial.MaxRuns)).Failure.Report
	aim, err := json.Marshal(symptom.Parse(log).Aim)
	require.NoError(t, err)
	t.Setenv(protocol.EnvAim, string(aim))
}

// compareAimed returns the median hunts for a bug among the twins, without and with its log.
func compareAimed(t *testing.T, bug zoo.Bug, bases int) (without, with trial.Hunt) {
	search := func(base uint64) sim.Report {
		return sim.Explore(t, amongTwins(bug, smallBugs()), sim.Base(base), sim.Runs(trial.MaxRuns), sim.NoShrink(), sim.Workers(1))
	}
	without = medianHunt(bases, search)
	aimAt(t, bug)
	return without, medianHunt(bases, search)
}

func smallBugs() []zoo.Bug {
	return slices.DeleteFunc(zoo.All(), func(b zoo.Bug) bool { return b.Buried != "" || b.Stalls > 0 })
}

func TestAimSavesRuns(t *testing.T) {
	bugs := smallBugs()
	without, with := compareAimed(t, bugs[slices.IndexFunc(bugs, func(b zoo.Bug) bool { return b.Name == "delete-twice" })], 3)
	require.True(t, with.Found)
	require.Less(t, 3*with.Runs, without.Runs)
}

// TestAimTable prints the runs that ten bugs take in a large test, without and with the log of one failure.
func TestAimTable(t *testing.T) {
	bases := basesAsked(t)
	var blind, aimed []trial.Hunt
	for _, bug := range hardest(t, 10, smallBugs()) {
		t.Run(bug.Name, func(t *testing.T) {
			without, with := compareAimed(t, bug, bases)
			fmt.Printf("| %s | %d | %d |\n", bug.Name, without.Runs, with.Runs)
			blind, aimed = append(blind, without), append(aimed, with)
		})
	}
	fmt.Printf("without the log it takes %.1f times the runs, as a geometric mean\n", trial.MeanRuns(blind)/trial.MeanRuns(aimed))
}
