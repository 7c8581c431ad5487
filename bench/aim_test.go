package bench

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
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

// TestAimTable prints the runs that the ten deepest wrong results take in a large
// test, without and with the log of one failure, from as many bases as RACELAB_BENCH_TRIALS says.
func TestAimTable(t *testing.T) {
	var bases int
	if _, err := fmt.Sscan(os.Getenv(trial.EnvTrials), &bases); err != nil {
		t.Skip("run by make deep")
	}
	small := slices.DeleteFunc(zoo.All(), func(b zoo.Bug) bool { return b.Buried != "" || b.Stalls > 0 })
	deepest := slices.DeleteFunc(slices.Clone(small), func(b zoo.Bug) bool { return b.Symptom != zoo.Assertion })
	slices.SortStableFunc(deepest, func(a, b zoo.Bug) int { return b.Depth - a.Depth })
	const count = 10
	logRatios := 0.0
	for _, bug := range deepest[:count] {
		t.Run(bug.Name, func(t *testing.T) {
			log := explore(t, bug, false, sim.Base(1), sim.Runs(trial.MaxRuns)).Failure.Report
			aim, err := json.Marshal(symptom.Parse(log).Aim)
			require.NoError(t, err)
			median := func(aim string) int {
				t.Setenv(protocol.EnvAim, aim)
				var hunts []trial.Hunt
				for base := range uint64(bases) {
					r := sim.Explore(t, amongTwins(bug, small), sim.Base(base+1), sim.Runs(trial.MaxRuns), sim.NoShrink(), sim.Workers(1))
					hunts = append(hunts, trial.Hunt{Found: r.Failure != nil, Runs: r.Runs})
				}
				return trial.Median(hunts).Runs
			}
			blind, aimed := median(""), median(string(aim))
			fmt.Printf("| %s | %d | %d |\n", bug.Name, blind, aimed)
			logRatios += math.Log(float64(blind) / float64(aimed))
		})
	}
	fmt.Printf("without the log it takes %.1f times the runs, as a geometric mean\n", math.Exp(logRatios/count))
}
