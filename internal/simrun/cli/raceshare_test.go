package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// twoRaces has a race in the standard library and one after it, and no schedule without the detector fails.
const twoRaces = `
func twice(f func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Go(f)
	wg.Wait()
}

func scenario() {
	var text bytes.Buffer
	twice(func() { text.WriteString("x") })
	var sum big.Int
	twice(func() { sum.SetInt64(1) })
}
`

func writeRaces(t *testing.T, moreImports, test string) {
	write(t, "racy/racy_test.go", fmt.Sprintf("package racy\nimport (\"bytes\"; \"math/big\"; \"sync\"; \"testing\"; %s)\n%s\n%s\n", moreImports, twoRaces, test))
}

func TestRaceShareFindsEachRace(t *testing.T) {
	needFull(t)
	for flag, source := range map[string][2]string{
		"--adopt=false": {`"` + racelabModule + `/sim"`, "func TestRacy(t *testing.T) { sim.Check(t, func(*sim.T) { scenario() }) }"},
		"--adopt":       {"", "func TestRacy(*testing.T) { scenario() }"},
	} {
		t.Run(flag, func(t *testing.T) {
			enterModule(t)
			writeRaces(t, source[0], source[1])
			simrun(t, exitPassed, "run", flag, "--no-race", "--runs=50", "./racy")

			out := simrun(t, exitFailed, "run", flag, "--runs=101", "--json=r.json", "./racy")
			t.Log(out)
			assert.NotContains(t, out, "WARNING: DATA RACE")
			r := readResults(t, "r.json").Tests[0]
			assert.Equal(t, 101, r.Runs)
			assert.Equal(t, 20, r.RaceRuns)
			require.Len(t, r.Failures, 2)
			for _, f := range r.Failures {
				assert.Equal(t, trace.Race, f.Kind)
				assert.Regexp(t, `^race racy_test.go:\d+ racy_test.go:\d+$`, f.Cause)
				replayed := simrun(t, exitFailed, "replay", f.SeedFile)
				assert.Contains(t, replayed, "reproduced exactly")
				assert.Contains(t, replayed, strings.Fields(f.Cause)[1]+" (inside ")
			}
		})
	}
}

func TestRunSaysWhenTheDetectorIsOff(t *testing.T) {
	out := simrun(t, exitPassed, "run", prebuilt(t), "--run=Plenty", "--runs=10")
	assert.Contains(t, out, "the race detector is off")
	assert.Contains(t, out, "1 passed; 10 runs")
}

func TestRaceShareIsMergedIn(t *testing.T) {
	for _, c := range []struct{ first, second, want status }{
		{statusPassed, statusFailed, statusFailed},
		{statusPassed, statusError, statusError},
		{statusPassed, statusSkipped, statusPassed},
		{statusFailed, statusPassed, statusFailed},
	} {
		r, race := testResult{Status: c.first}, testResult{Status: c.second}
		r.setStats(protocol.Stats{Runs: 80, Coverage: protocol.Coverage{Off: []string{report.RaceDetector, "stalls"}}}, 0)
		race.setStats(protocol.Stats{Runs: 20, Conditions: map[string]int{"full": 3}}, 0)
		r.addRaceShare(&race)
		assert.Equal(t, c.want, r.Status)
		assert.Equal(t, []int{100, 20, 3}, []int{r.Runs, r.RaceRuns, r.Conditions["full"]})
		assert.Equal(t, []string{"stalls"}, r.Off)
	}
}

func TestInstrumentedDependencyLosesAnUpdate(t *testing.T) {
	enterModule(t)
	write(t, "go.mod", read(t, "go.mod")+"require example.test/tally v0.0.0\nreplace example.test/tally => ./tally\n")
	write(t, "tally/go.mod", "module example.test/tally\n")
	write(t, "tally/tally.go", "package tally\n\n//go:noinline\nfunc Add(n *int) { *n++ }\n")
	write(t, "count/count_test.go", `package count

import ("sync"; "testing"; "example.test/tally"; "`+racelabModule+`/sim")

func TestCount(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		var wg sync.WaitGroup
		n := new(int)
		wg.Go(func() { tally.Add(n) })
		wg.Go(func() { tally.Add(n) })
		wg.Wait()
		if *n != 2 {
			t.Fatal("lost an update")
		}
	}, sim.Runs(300))
}
`)
	simrun(t, exitPassed, "run", "--no-race", "./count")
	assert.Contains(t, simrun(t, exitMisuse, "run", "--instrument=example.test/taly", "./count"), "matches no dependency")

	out := simrun(t, exitFailed, "run", "--no-race", "--instrument=example.test/tally/...", "./count")
	assert.Contains(t, out, "SIM_INSTRUMENT=example.test/tally/...")
	assert.Contains(t, simrun(t, exitFailed, "replay", seedFiles(t, "count")[0]), "reproduced exactly")
}
