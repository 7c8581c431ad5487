package main

import (
	"fmt"
	"slices"

	"github.com/racelab/racelab/bench/internal/trial"
)

// side is one workload in one package's test binary.
type side struct {
	pkg, workload string
	cores         int
}

// Each ratio is the first side's time over the second's.
var comparisons = []struct {
	name, goal string
	sides      [2]side
}{
	{"A run of a small test: synctest / racelab", "at least 2", [2]side{{peers, trial.SmallTest, 1}, {simulated, trial.SmallTest, 1}}},
	{"A channel round trip: racelab / native Go", "at most 1.2", [2]side{{simulated, trial.RoundTrip, 1}, {peers, trial.RoundTrip, 1}}},
	{"A step: 10,000 goroutines / 10", "at most 2", [2]side{{simulated, trial.LargeCrowd, 1}, {simulated, trial.SmallCrowd, 1}}},
	{"A run of a long exploration: one worker / two", "at least 1.8", [2]side{{simulated, trial.OneWorker, 1}, {simulated, trial.TwoWorkers, 2}}},

	{"A run of a contended test: synctest / racelab", "none", [2]side{{peers, trial.Contended, 1}, {simulated, trial.Contended, 1}}},
	{"A step in short-lived goroutines: 10,000 / 10", "none", [2]side{{simulated, trial.LargeBriefCrowd, 1}, {simulated, trial.SmallBriefCrowd, 1}}},
	{"A step that always switches: 10,000 goroutines / 10", "none", [2]side{{simulated, trial.ManyYielding, 1}, {simulated, trial.FewYielding, 1}}},
	{"The same in native Go", "none", [2]side{{peers, trial.ManyYielding, 1}, {peers, trial.FewYielding, 1}}},
}

// speed times the two sides of each comparison in turn, so that a change in the
// machine's load falls on both.
func (l lab) speed(o options) error {
	fmt.Print("| Comparison | Times | Ratio | Goal |\n|---|--:|--:|---|\n")
	for _, c := range comparisons {
		var times [2][]float64
		for range o.rounds {
			for i, s := range c.sides {
				ns, err := goTest[float64](l, s.pkg, "TestTime", trial.EnvTask+"="+s.workload, fmt.Sprint("GOMAXPROCS=", s.cores))
				if err != nil {
					return err
				}
				times[i] = append(times[i], ns)
			}
		}
		slices.Sort(times[0])
		slices.Sort(times[1])
		first, second := times[0][o.rounds/2], times[1][o.rounds/2]
		fmt.Printf("| %s | %.0f ns / %.0f ns | %.2f | %s |\n", c.name, first, second, first/second, c.goal)
	}
	return nil
}
