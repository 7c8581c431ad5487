package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

func readResults(t *testing.T, path string) results {
	var res results
	require.NoError(t, json.Unmarshal([]byte(read(t, path)), &res))
	return res
}

func TestListOutlivesACrashingTest(t *testing.T) {
	binary := prebuilt(t)
	t.Setenv("SHOP_CRASH", "1")
	out := simrun(t, exitPassed, "list", binary)
	require.Contains(t, out, "example.test/app/shop TestOversell\n")
	require.Contains(t, out, `example.test/app/shop 'TestNames/<b>'\''$(touch_made)'\'';|*'`)
	require.Contains(t, out, "TestOrdinaryCrash crashed outside any simulation")
	require.NotContains(t, out, "TestOrdinaryCrash\n")
}

func TestRunGroupsFailuresByCause(t *testing.T) {
	out := simrun(t, exitFailed, "run", prebuilt(t), "--run=TwoCauses|Plenty", "--runs=500", "--json=out/r.json", "--junit=r.xml")
	require.Contains(t, out, "2 tests: 1 failed, 1 passed; 1,000 runs")
	require.Contains(t, out, "never reached: oversold")

	res := readResults(t, "out/r.json")
	plenty, twoCauses := res.Tests[0], res.Tests[1]
	require.Equal(t, map[string]int{"sold out": 500, "oversold": 0}, plenty.Conditions)
	require.Greater(t, plenty.Distinct, 1)
	require.Len(t, twoCauses.Failures, 2)
	require.ElementsMatch(t, []trace.Kind{trace.Assertion, trace.Panic}, []trace.Kind{twoCauses.Failures[0].Kind, twoCauses.Failures[1].Kind})
	require.ElementsMatch(t, seedFiles(t, "."), []string{twoCauses.Failures[0].SeedFile, twoCauses.Failures[1].SeedFile})

	var junit struct {
		Failures int          `xml:"failures,attr"`
		Suites   []junitSuite `xml:"testsuite"`
	}
	require.NoError(t, xml.Unmarshal([]byte(read(t, "r.xml")), &junit))
	require.Equal(t, 1, junit.Failures)
	require.Nil(t, junit.Suites[0].Cases[0].Failure)
	require.Contains(t, junit.Suites[0].Cases[1].Failure.Text, `opening <i>now</i>\x1b[2J`)
}

func TestShardsSplitTheRuns(t *testing.T) {
	binary, total := prebuilt(t), 0
	for _, shard := range []string{"0/2", "1/2"} {
		simrun(t, exitPassed, "run", binary, "--run=Plenty", "--runs=2000", "--shard="+shard, "--json=r.json")
		runs := readResults(t, "r.json").Tests[0].Runs
		require.Positive(t, runs)
		total += runs
	}
	require.Equal(t, 2000, total)
}

func TestInterruptKeepsWhatWasFound(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("only a console can send an interrupt")
	}
	binary := prebuilt(t)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		for ctx.Err() == nil && !exists("testdata/seeds") {
			time.Sleep(10 * time.Millisecond)
		}
		interrupt()
	}()
	out := simrunUntil(ctx, t, exitFailed, "run", binary, "--run=Oversell|Plenty", "--time=4m", "--json=r.json")
	require.Contains(t, out, "1 failed, 1 not started")
	res := readResults(t, "r.json")
	require.True(t, res.Interrupted)
	require.FileExists(t, res.Tests[0].Failures[0].SeedFile)
}

func TestCrashCostsNoOtherTestItsTurn(t *testing.T) {
	out := simrun(t, exitFailed, "run", prebuilt(t), "--run=Exit|Environment", "--runs=500")
	require.Contains(t, out, "1 failed, 1 passed")
	require.Regexp(t, `seed[ =][0-9a-f]+`, out)
}

func TestVerify(t *testing.T) {
	binary := prebuilt(t)
	require.Contains(t, simrun(t, exitPassed, "verify", binary, "--run=Oversell", "--runs=20"), "20 runs, the same in 3 processes")
	require.Contains(t, simrun(t, exitPassed, "verify", binary, ".", "TestOversell", "1f"), "in 3 processes")
	out := simrun(t, exitFailed, "verify", binary, "--run=Environment", "--runs=5")
	require.Contains(t, out, "GOGC=1")
	require.Contains(t, out, "the runs first differ at step")
}

func TestMeter(t *testing.T) {
	stats := protocol.Stats{Runs: 30_000, Distinct: 1200, Elapsed: 2 * time.Second, Conditions: map[string]int{"a": 7, "b": 0}}
	text := describeStats(stats, 1)
	require.Equal(t, "30,000 runs (15,000/s), 1 failure, 1,200 distinct schedules, 1 of 2 conditions reached", text)

	var terminal, log bytes.Buffer
	m := &meter{out: &terminal, width: 12}
	m.show(text)
	m.clear()
	require.Equal(t, eraseLine+"30,000 runs"+eraseLine, terminal.String())

	m = &meter{out: &log}
	m.show(text)
	m.show("too soon for another line")
	m.clear()
	require.Equal(t, text+"\n", log.String())
}
