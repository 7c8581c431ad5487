package cli

import (
	"encoding/json"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/simrun/baseline"
	"github.com/racelab/racelab/internal/simrun/testbin"
)

func mustRun(t *testing.T, name string, args ...string) {
	out, err := exec.Command(name, args...).CombinedOutput()
	require.NoError(t, err, string(out))
}

func TestABaselineLetsOnlyKnownFailuresPass(t *testing.T) {
	file := t.TempDir() + "/known"
	command := habits(t, "--runs=50", "--baseline="+file)
	run := func(status int, args ...string) string { return simrun(t, status, append(command, args...)...) }
	assert.Contains(t, run(exitMisuse), "--update-baseline writes it")

	run(exitPassed, "--run=Mixed/^a$", "--update-baseline")
	const entry = "habits TestUnitMixed/a/b_(c)/racy assertion TestUnitMixed `t.Run(\"racy\", func(t *testing.T) { count(t, true) })`"
	assert.Contains(t, read(t, file), "\n"+entry+"\n")
	edit(t, file, entry, entry+" # being fixed\nhabits TestHabitOpens panic f `g()`\nhabits TestUnitMixedUp crash\nother TestA crash")
	before := read(t, file)

	out := run(exitPassed, "--run=Mixed/^a$|Opens")
	assert.Contains(t, out, "1 known to fail")
	assert.Equal(t, []string{"habits TestHabitOpens panic f `g()`", "habits TestUnitMixedUp crash"}, readResults(t, "r.json").Stale, out)
	run(exitFailed, "--run=Mixed/^a$|WalksMap")
	assert.Equal(t, before, read(t, file))

	assert.Contains(t, run(exitPassed, "--run=WalksMap|Opens", "--update-baseline"), "4 failures, 1 added and 1 removed")
	assert.Contains(t, read(t, file), entry+" # being fixed\n", "a test that was not explored keeps its line")
}

func TestFewRunsAreNoPlainPass(t *testing.T) {
	for name, c := range map[string]struct {
		result  testResult
		options runOptions
		label   string
	}{
		"few":              {testResult{Status: statusPassed, Runs: 3}, runOptions{}, "thin"},
		"as many as asked": {testResult{Status: statusPassed, Runs: 3}, runOptions{runs: 3}, "ok"},
		"one schedule":     {testResult{Status: statusPassed, Runs: 3, stats: protocol.Stats{Choiceless: true}}, runOptions{minRuns: 50}, "ok"},
		"below the least":  {testResult{Status: statusPassed, Runs: 49}, runOptions{minRuns: 50}, "FAIL"},
		"the least":        {testResult{Status: statusPassed, Runs: 50}, runOptions{minRuns: 50}, "ok"},
		"late":             {testResult{Status: statusInconclusive, isLate: true}, runOptions{minRuns: 1}, "FAIL"},
		"skipped":          {testResult{Status: statusSkipped}, runOptions{minRuns: 1}, "skip"},
	} {
		var out strings.Builder
		c.options.Adopt = true
		search := campaign{app: &app{stdout: &out, stderr: io.Discard}, options: &c.options}
		search.conclude(&unit{simulation: simulation{binary: new(testbin.Binary)}, result: &c.result})
		assert.Equal(t, c.label, strings.Fields(out.String())[0], name)
	}
	assert.Contains(t, simrun(t, exitFailed, habits(t, "--runs=20", "--min-runs=21", "--run=Counted|Opens")...), "1 below --min-runs")
}

func TestResultsFitOtherTools(t *testing.T) {
	command := habits(t, "--runs=50", "--run=Mixed", "--junit=r.xml")
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_WORKSPACE", shared)
	out := simrun(t, exitFailed, command...)
	assert.Regexp(t, `(?s)^::stop-commands::\w+\n.*\n::\w+::\n::error file=habits/units_test.go,line=41,title=TestUnitMixed/a/b_\(c\)/racy%3A assertion::[^\n]*an update was lost%0A`, out)
	assert.Regexp(t, `\n::warning file=habits/units_test.go,line=\d+,.* is preempted here`, out)
	assert.Regexp(t, `<testsuites tests="6" failures="3" errors="0" time="[\d.]+">\s*<testsuite [^>]*skipped="2"`, read(t, "r.xml"))

	var verdicts []string
	for line := range strings.Lines(simrun(t, exitFailed, append(command, "--test-json=-")...)) {
		var e testEvent
		require.NoError(t, json.Unmarshal([]byte(line), &e), line)
		if e.Action != "output" && e.Action != "run" {
			verdicts = append(verdicts, e.Action+" "+strings.TrimPrefix(e.Test, "TestUnit"))
		}
	}
	assert.Equal(t, []string{
		"start ", "skip Mixed/process", "skip Mixed/not_today", "pass Mixed/a/b_(c)/sound", "fail Mixed/a/b_(c)/racy", "fail Mixed/a/b_(c)", "fail Mixed", "fail ",
	}, verdicts)
}

func TestAKnownFailureHidesNoCrash(t *testing.T) {
	entry := baseline.Entry{Test: "TestA", Kind: trace.Panic}
	for want, later := range map[status]*testResult{
		statusKnown:  {Status: statusInconclusive, Reason: outOfTime, isLate: true},
		statusFailed: {Status: statusFailed, Reason: "signal: killed", hasCrashed: true},
	} {
		r := &testResult{testName: testName{Test: "TestA"}, Status: statusFailed, Reason: outOfTime, Failures: []failure{{entry: entry}}}
		r.add(later)
		search := campaign{app: &app{stdout: io.Discard}, options: &runOptions{baseline: &baseline.File{Entries: []baseline.Entry{entry}}}}
		search.conclude(&unit{simulation: simulation{binary: new(testbin.Binary)}, result: r})
		assert.Equal(t, want, r.Status)
	}
}
