package bench

import (
	"os"
	"strconv"
	"testing"

	"github.com/racelab/racelab/bench/internal/trial"
	"github.com/racelab/racelab/sim"
)

// basesAsked returns from how many bases a table is to be made. It skips t unless a table was asked for.
func basesAsked(t *testing.T) int {
	text := os.Getenv(trial.EnvTrials)
	if text == "" {
		t.Skip("run by make deep or make parts")
	}
	bases, err := strconv.Atoi(text)
	if err != nil || bases < 1 {
		t.Fatalf("%s is %q; it must be a number of bases, such as 20", trial.EnvTrials, text)
	}
	return bases
}

// medianHunt searches from bases 1 to n, or until so many have missed that the median must.
func medianHunt(n int, search func(base uint64) sim.Report) trial.Hunt {
	var hunts []trial.Hunt
	for len(hunts) < n && !trial.Decided(hunts, n) {
		report := search(uint64(len(hunts) + 1))
		hunts = append(hunts, trial.Hunt{Found: report.Failure != nil, Runs: report.Runs})
	}
	return trial.Median(hunts)
}
