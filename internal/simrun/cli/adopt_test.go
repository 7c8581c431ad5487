package cli

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mixedTests are ordinary tests beside a simulation, in a package that has a testdata of its own.
const mixedTests = `package mixed

import ("os"; "sync/atomic"; "testing"; "time"; "` + racelabModule + `/sim"; "` + racelabModule + `/sim/probe")

func TestOwn(t *testing.T) {
	t.Run("inner", func(t *testing.T) { sim.Check(t, func(*sim.T) {}, sim.Runs(5)) })
}

func TestSequential(t *testing.T) {
	if _, err := os.Stat("testdata"); err == nil {
		t.Fatal("a stranger has made testdata")
	}
}

func TestFault(t *testing.T) {
	if probe.Fault("broken") {
		t.Fatal("the fault fired")
	}
}

func TestPreempted(t *testing.T) {
	var early atomic.Bool
	go early.Store(true)
	if early.Load() {
		t.Fatal("the goroutine ran first")
	}
}

func TestOnlyInside(t *testing.T) {
	if time.Now().Year() == 2025 {
		t.Fatal("it is not today")
	}
}
`

func TestAdoptionBesideSimulations(t *testing.T) {
	enterModule(t)
	write(t, "mixed/mixed_test.go", mixedTests)
	out := simrun(t, exitFailed, "run", "--adopt", "--no-race", "--json=r.json", "./mixed")
	got := map[string]*testResult{}
	for _, r := range readResults(t, "r.json").Tests {
		got[r.Test] = r
	}
	require.Len(t, got, 5, out)
	assert.Equal(t, 5, got["TestOwn/inner"].Runs)
	assert.Contains(t, got["TestSequential"].Scope, "it has only one schedule")
	assert.Equal(t, statusInconclusive, got["TestOnlyInside"].Status)
	assert.Regexp(t, `likeliest first:\n.*TestPreempted.*needs 1 preemption.*\n.*TestFault.*needs 1 fault`, out)

	seed := got["TestPreempted"].Failures[0].SeedFile
	assert.Equal(t, filepath.Join("mixed", ".racelab", "seeds"), filepath.Dir(seed))
	assert.Contains(t, simrun(t, exitFailed, "replay", seed), "reproduced exactly")

	doubtful := []string{"run", "--adopt", "--no-race", "--run=OnlyInside|Sequential", "--time=1m", "--seeds=kept", "./mixed"}
	assert.Contains(t, simrun(t, exitPassed, doubtful...), "1 passed, 1 inconclusive")
	assert.Contains(t, simrun(t, exitFailed, append(doubtful, "--strict")...), filepath.Join("kept", "example.test", "app", "mixed"))
}

func TestAHugeTestDoesNotStarveTheRest(t *testing.T) {
	enterModule(t)
	write(t, "huge/huge_test.go", `package huge

import ("crypto/sha256"; "os"; "testing")

func TestHuge(t *testing.T) {
	for block := make([]byte, 1<<20); ; t.Log(sha256.Sum256(block)) {}
}

func TestHugeToo(t *testing.T) { TestHuge(t) }

func TestFailsThenHuge(t *testing.T) {
	if os.Mkdir(os.TempDir()+"/failed", 0o777) == nil {
		t.Fatal("once only")
	}
	TestHuge(t)
}

func TestSmall(*testing.T) {}
`)
	out := simrun(t, exitPassed, "run", "--adopt", "--no-race", "--fresh=false", "--time=5s", "./huge")
	assert.Regexp(t, `ok +\S+ TestSmall`, out)
	assert.Regexp(t, `doubt +\S+ TestHuge\n`, out)
	assert.Regexp(t, `doubt +\S+ TestHugeToo\n`, out)
	assert.Regexp(t, `doubt +\S+ TestFailsThenHuge\n +a run failed, but .*\n +huge_test.go:13: once only`, out)
}

func TestALateSearchTakesBackAPassOnlyIfARunFailed(t *testing.T) {
	for isSuspect, want := range map[bool]status{false: statusPassed, true: statusInconclusive} {
		r := testResult{Status: statusPassed}
		r.add(&testResult{Status: statusInconclusive, isLate: true, isSuspect: isSuspect})
		assert.Equal(t, want, r.Status)
	}
}

func TestTestMainSeesWhatARunDid(t *testing.T) {
	enterModule(t)
	write(t, "pool/pool_test.go", `package pool

import ("fmt"; "os"; "testing")

var opened, open = 0, map[int]bool{}

func TestMain(m *testing.M) {
	code := m.Run()
	if opened == 0 || len(open) > 0 {
		fmt.Println("opened", opened, "and left", len(open))
		code = 1
	}
	os.Exit(code)
}

func TestTidy(t *testing.T) { TestLeaky(t); delete(open, opened) }

func TestLeaky(*testing.T) { opened++; open[opened] = true }
`)
	out := simrun(t, exitFailed, "run", "--adopt", "--no-race", "--runs=20", "./pool")
	assert.Regexp(t, `ok +\S+ TestTidy`, out)
	assert.Regexp(t, `FAIL +\S+ TestLeaky.*\n +TestMain fails after this test, in a plain run too:\n(.*\n)* +opened 1 and left 1`, out)
}
