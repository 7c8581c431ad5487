package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/racelab/racelab/bench/deep"
	"github.com/racelab/racelab/bench/internal/trial"
	"github.com/racelab/racelab/sim"
)

const deepRuns = 100_000

type drawingT struct{ *sim.T }

func (t drawingT) Draw(n int) int { return rapid.IntRange(0, n-1).Draw(t.Rapid(), "input") }

func exploreDeep(t *testing.T, bug deep.Bug, fixed bool, base uint64, runs int) sim.Report {
	return sim.Explore(t, func(t *sim.T) { bug.Program(drawingT{t}, fixed) }, sim.Base(base), sim.Runs(runs), sim.NoShrink(), sim.Workers(1))
}

func TestDeepTwinsPass(t *testing.T) {
	for _, bug := range deep.All() {
		t.Run(bug.Name, func(t *testing.T) {
			runs := 600
			if full {
				runs = deepRuns
			}
			if f := exploreDeep(t, bug, true, 1, runs).Failure; f != nil {
				t.Error(f.Report)
			}
		})
	}
}

// In slow-path a run can reach each stage with too few chances left for the next.
func TestDeadEndsDoNotHoldUpTheSearch(t *testing.T) {
	bugs := deep.All()
	for i, hunt := range huntDeep(t, bugs[slices.IndexFunc(bugs, func(b deep.Bug) bool { return b.Name == "slow-path" })], 8) {
		if !hunt.Found {
			t.Errorf("not found from base %d", i+1)
		}
	}
}

// TestDeepTable prints a row of runs for each bug, from as many bases as RACELAB_BENCH_TRIALS says.
func TestDeepTable(t *testing.T) {
	bases := basesAsked(t)
	for group, setAside := range map[string]bool{"tuned": false, "aside": true} {
		t.Run(group, func(t *testing.T) {
			var medians []trial.Hunt
			found := 0
			for _, bug := range slices.DeleteFunc(deep.All(), func(b deep.Bug) bool { return b.SetAside != setAside }) {
				t.Run(bug.Name, func(t *testing.T) {
					hunts := huntDeep(t, bug, bases)
					misses := len(slices.DeleteFunc(slices.Clone(hunts), func(h trial.Hunt) bool { return h.Found }))
					most := slices.MaxFunc(hunts, func(a, b trial.Hunt) int { return a.Runs - b.Runs })
					fmt.Printf("| %s | %s | %d | %d | %d |\n", bug.Name, bug.Kind, bases-misses, trial.Median(hunts).Runs, most.Runs)
					medians, found = append(medians, trial.Median(hunts)), found+bases-misses
				})
			}
			fmt.Printf("%s: %d of %d hunts found their bug; geometric mean of the medians, %.0f runs\n", group, found, bases*len(medians), trial.MeanRuns(medians))
		})
	}
}

func huntDeep(t *testing.T, bug deep.Bug, bases int) (hunts []trial.Hunt) {
	for base := range uint64(bases) {
		report := exploreDeep(t, bug, false, base+1, deepRuns)
		if f := report.Failure; f != nil && (f.Kind != sim.Assertion || strings.Contains(f.Report, "note:")) {
			t.Errorf("not the planted failure, or not confirmed:\n%s", f.Report)
		}
		hunts = append(hunts, trial.Hunt{Found: report.Failure != nil, Runs: report.Runs})
	}
	return hunts
}
