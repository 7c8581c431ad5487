package main

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/racelab/racelab/bench/internal/trial"
)

// side is one workload in one package's test binary.
type side struct {
	pkg, workload string
	cores         int
}

// comparison is a line of the speed table. Its ratio is the first side's time over the second's.
type comparison struct {
	name  string
	sides [2]side
}

var comparisons = []comparison{
	{"A run of a small test: synctest / racelab", [2]side{{peers, trial.SmallTest, 1}, {simulated, trial.SmallTest, 1}}},
	{"A run of a contended test: synctest / racelab", [2]side{{peers, trial.Contended, 1}, {simulated, trial.Contended, 1}}},
	{"A channel round trip: racelab / native Go", [2]side{{simulated, trial.RoundTrip, 1}, {peers, trial.RoundTrip, 1}}},
	{"A run of a long exploration: one worker / two", [2]side{{simulated, trial.OneWorker, 1}, {simulated, trial.TwoWorkers, 2}}},
	{"A step: 10,000 goroutines / 10", [2]side{{simulated, trial.LargeCrowd, 1}, {simulated, trial.SmallCrowd, 1}}},
	{"A step in short-lived goroutines: 10,000 / 10", [2]side{{simulated, trial.LargeBriefCrowd, 1}, {simulated, trial.SmallBriefCrowd, 1}}},
	{"A step that always switches: 10,000 goroutines / 10", [2]side{{simulated, trial.ManyYielding, 1}, {simulated, trial.FewYielding, 1}}},
	{"The same in native Go", [2]side{{peers, trial.ManyYielding, 1}, {peers, trial.FewYielding, 1}}},
}

func (o options) selectedLines() []comparison {
	pattern := regexp.MustCompile(o.lines)
	return slices.DeleteFunc(slices.Clone(comparisons), func(c comparison) bool { return !pattern.MatchString(c.name) })
}

func (s side) env() []string {
	return []string{trial.EnvTask + "=" + s.workload, fmt.Sprint("GOMAXPROCS=", s.cores)}
}

// speed prints the speed table, in wall time.
func (l lab) speed(o options) error {
	fmt.Print("| Comparison | Times | Ratio |\n|---|--:|--:|\n")
	for _, c := range o.selectedLines() {
		ns, err := inTurn(o.rounds, func(i int) (float64, error) {
			return goTest[float64](l, c.sides[i].pkg, "TestTime", c.sides[i].env()...)
		})
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.0f ns / %.0f ns | %.2f |\n", c.name, ns[0], ns[1], ns[0]/ns[1])
	}
	return nil
}

// inTurn measures things 0 and 1 alternately, so that a change in the machine's
// load falls on both, and returns their medians.
func inTurn(rounds int, measure func(i int) (float64, error)) (medians [2]float64, err error) {
	var times [2][]float64
	for range rounds {
		for i := range times {
			ns, err := measure(i)
			if err != nil {
				return medians, err
			}
			times[i] = append(times[i], ns)
		}
	}
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][rounds/2]
	}
	return medians, nil
}
