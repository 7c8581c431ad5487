package bench

import (
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/racelab/racelab/bench/internal/trial"
	"github.com/racelab/racelab/bench/zoo"
	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
)

var full = os.Getenv("RACELAB_FULL") == "1"

func explore(t *testing.T, bug zoo.Bug, fixed bool, opts ...sim.Option) sim.Report {
	opts = append(opts, sim.NoShrink(), sim.Workers(1))
	if bug.Stalls > 0 {
		opts = append(opts, clock.Stalls(bug.Stalls))
	}
	return sim.Explore(t, func(t *sim.T) { bug.Program(t, fixed) }, opts...)
}

// hunt searches for a bug from base seeds 1 to n. Uniform random misses often
// and slowly, so it is let off if its first few hunts all miss.
func hunt(t *testing.T, bug zoo.Bug, n int, uniform bool) []trial.Hunt {
	t.Setenv("RACELAB_UNIFORM", map[bool]string{true: "1"}[uniform])
	var hunts []trial.Hunt
	for len(hunts) < n {
		if uniform && len(hunts) == 3 && !slices.ContainsFunc(hunts, func(h trial.Hunt) bool { return h.Found }) {
			break
		}
		report := explore(t, bug, false, sim.Base(uint64(len(hunts)+1)), sim.Runs(trial.MaxRuns))
		if f := report.Failure; f != nil && !slices.Contains([]zoo.Symptom{bug.Symptom, bug.Rarely}, zoo.Symptom(f.Kind.String())) {
			t.Errorf("%s: want the symptom %q, got:\n%s", bug.Name, bug.Symptom, f.Report)
		}
		hunts = append(hunts, trial.Hunt{Found: report.Failure != nil, Runs: report.Runs, Elapsed: report.Elapsed})
	}
	return hunts
}

func TestEveryBugIsFound(t *testing.T) {
	bases := 1
	if full {
		bases = 20
	}
	for _, bug := range zoo.All() {
		t.Run(bug.Name, func(t *testing.T) {
			most := 0
			for i, h := range hunt(t, bug, bases, false) {
				if !h.Found {
					t.Errorf("base %d: not found in %d runs", i+1, h.Runs)
				}
				most = max(most, h.Runs)
			}
			t.Logf("at most %d runs", most)
		})
	}
}

func TestFixedTwinsPass(t *testing.T) {
	for _, bug := range zoo.All() {
		runs := 1000
		if full {
			runs = 100_000
		} else if bug.Buried != "" {
			runs = 100
		}
		t.Run(bug.Name, func(t *testing.T) {
			if report := explore(t, bug, true, sim.Base(1), sim.Runs(runs)); report.Failure != nil {
				t.Error(report.Failure.Report)
			} else if report.Runs != runs {
				t.Errorf("made %d runs of %d", report.Runs, runs)
			}
		})
	}
}

func TestMixBeatsUniformRandom(t *testing.T) {
	if !full {
		t.Skip("set RACELAB_FULL=1")
	}
	var rows []trial.Row
	for _, bug := range zoo.All() {
		if bug.Depth >= 2 {
			rows = append(rows, trial.Row{Mix: hunt(t, bug, 20, false), Uniform: hunt(t, bug, 20, true)})
		}
	}
	gain := trial.Gain(rows)
	t.Logf("uniform random needs %.2f times the runs, over %d bugs", gain, len(rows))
	if gain < 5 {
		t.Error("want at least 5 times")
	}
}

// Exhaustive search must find each small bug with its stated preemptions, and not with fewer.
func TestStatedPreemptionsAreTheFewest(t *testing.T) {
	for _, bug := range zoo.All() {
		if bug.Buried != "" || !full && bug.Preemptions > 1 {
			continue
		}
		t.Run(bug.Name, func(t *testing.T) {
			for bound := range bug.Preemptions + 1 {
				report := explore(t, bug, false, sim.Exhaustive(bound), sim.Runs(10_000_000))
				if report.Failure == nil && !report.Exhausted {
					t.Fatalf("%d preemptions: gave up after %d runs", bound, report.Runs)
				}
				if found := report.Failure != nil; found != (bound == bug.Preemptions) {
					t.Fatalf("with %d preemptions, found is %v; the zoo says that it takes %d", bound, found, bug.Preemptions)
				}
			}
		})
	}
}

// TestHunt measures one bug for cmd/compare.
func TestHunt(t *testing.T) {
	path, bugs := trial.Output(t), zoo.All()
	n, err := strconv.Atoi(os.Getenv(trial.EnvTrials))
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(bugs, func(b zoo.Bug) bool { return b.Name == os.Getenv(trial.EnvTask) })
	if i < 0 {
		t.Fatalf("no bug is named %q", os.Getenv(trial.EnvTask))
	}
	trial.Write(t, path, trial.Row{Mix: hunt(t, bugs[i], n, false), Uniform: hunt(t, bugs[i], n, true)})
}
