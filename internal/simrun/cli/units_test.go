package cli

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var buildHabits sync.Once

// habits moves to a copy of testdata/habits, and returns a command that explores it.
func habits(t *testing.T, args ...string) []string {
	binary, dir := filepath.Join(shared, "habits.test"), filepath.Join(shared, "habits")
	t.Setenv("GOWORK", "off")
	t.Setenv("SIM_BASE", "1")
	buildHabits.Do(func() {
		require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(checkout, "internal/simrun/cli/testdata/habits"))))
		write(t, filepath.Join(dir, "go.mod"), "module habits\n\ngo 1.26\n")
		t.Chdir(dir)
		simrun(t, exitPassed, "build", "--adopt", "-o", binary, ".")
	})
	t.Chdir(dir)
	return slices.Concat([]string{"run", "--adopt", "--no-race", "--workers=1", "--binary=" + binary, "--seeds=" + t.TempDir(), "--json=r.json"}, args)
}

func resultsByTest(t *testing.T) (all map[string]*testResult, statuses map[string]status) {
	all, statuses = map[string]*testResult{}, map[string]status{}
	for _, r := range readResults(t, "r.json").Tests {
		all[r.Test], statuses[r.Test] = r, r.Status
	}
	return all, statuses
}

func requireExactReplay(t *testing.T, r *testResult) {
	t.Helper()
	require.Len(t, r.Failures, 1)
	assert.Contains(t, simrun(t, exitFailed, "replay", "--binary="+filepath.Join(shared, "habits.test"), r.Failures[0].SeedFile), "reproduced exactly")
}

// countingServer returns the address of a real server that hangs up on each caller.
func countingServer(t *testing.T, calls *atomic.Int32) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for c, err := l.Accept(); err == nil; c, err = l.Accept() {
			calls.Add(1)
			_ = c.Close()
		}
	}()
	return l.Addr().String()
}

func TestSubtestsAreUnits(t *testing.T) {
	out := simrun(t, exitFailed, habits(t, "--runs=100", "--run=TestUnit")...)
	got, statuses := resultsByTest(t)
	for name := range statuses {
		if strings.HasPrefix(name, "TestUnitRandomName/") {
			delete(statuses, name)
		}
	}
	require.Equal(t, map[string]status{
		"TestUnitMixed": statusFailed, "TestUnitMixed/process": statusSkipped, "TestUnitMixed/not_today": statusSkipped,
		"TestUnitMixed/a/b_(c)": statusFailed, "TestUnitMixed/a/b_(c)/sound": statusPassed, "TestUnitMixed/a/b_(c)/racy": statusFailed,
		"TestUnitTable": statusPassed, "TestUnitTable/row": statusPassed, "TestUnitTable/row#01": statusPassed, "TestUnitTable/skipped": statusSkipped,
		"TestUnitParallel": statusFailed, "TestUnitParallel/left": statusPassed, "TestUnitParallel/right": statusPassed, "TestUnitParallel/process": statusSkipped,
		"TestUnitChain": statusPassed, "TestUnitChain/create": statusPassed, "TestUnitChain/update": statusPassed, "TestUnitChain/delete": statusPassed,
		"TestUnitChain/external": statusPassed, "TestUnitCounted": statusPassed, "TestUnitCounted/only": statusPassed,
		"TestUnitRandomName": statusFailed,
	}, statuses, out)
	assert.Empty(t, got["TestUnitMixed"].Failures, "a failure is reported once")
	assert.Equal(t, "TestUnitTable", got["TestUnitTable/row"].PartOf)
	assert.Contains(t, got["TestUnitChain/delete"].Scope, "together with TestUnitChain/create, TestUnitChain/update")
	requireExactReplay(t, got["TestUnitMixed/a/b_(c)/racy"])
	requireExactReplay(t, got["TestUnitParallel"])

	seed := got["TestUnitMixed/a/b_(c)/racy"].Failures[0].SeedFile
	edit(t, seed, "(c)/racy\n", "(c)/renamed\n")
	out = simrun(t, exitFailed, habits(t, "--runs=20", "--run=Mixed", "--seeds="+filepath.Dir(filepath.Dir(seed)))...)
	assert.Contains(t, out, "this package has no TestUnitMixed/a/b_(c)/renamed")
}

func TestPatternsChooseAmongSubtests(t *testing.T) {
	simrun(t, exitPassed, habits(t, "--runs=50", "--run=Mixed/^a$|Table", "--skip=Mixed/a/b/racy|Table/#01")...)
	_, statuses := resultsByTest(t)
	assert.Equal(t, map[string]status{
		"TestUnitMixed": statusPassed, "TestUnitMixed/a/b_(c)": statusPassed, "TestUnitMixed/a/b_(c)/sound": statusPassed,
		"TestUnitTable": statusPassed, "TestUnitTable/row": statusPassed, "TestUnitTable/skipped": statusSkipped,
	}, statuses)
}

func TestHabitsGetTrueVerdicts(t *testing.T) {
	server := countingServer(t, new(atomic.Int32))
	t.Setenv("HABITS_SERVER", server)
	command := habits(t, "--runs=60", "--run=TestHabit")
	out := simrun(t, exitFailed, command...)
	got, statuses := resultsByTest(t)
	require.Equal(t, map[string]status{
		"TestHabitOpens": statusPassed, "TestHabitFollows": statusFailed, "TestHabitInstalls": statusSkipped, "TestHabitNeedsInstalled": statusSkipped,
		"TestHabitVotesOnce": statusPassed, "TestHabitReadsPipe": statusSkipped, "TestHabitCallsOutside": statusSkipped, "TestHabitHangs": statusFailed,
		"TestHabitBubbles": statusPassed, "TestHabitLogsLate": statusFailed, "TestHabitWalksMap": statusFailed,
	}, statuses, out)
	assert.Contains(t, got["TestHabitCallsOutside"].Reason, server)
	assert.Contains(t, got["TestHabitReadsPipe"].Reason, "habits.TestMain.func")
	assert.Contains(t, got["TestHabitNeedsInstalled"].Reason, "TestHabitInstalls")
	assert.Contains(t, got["TestHabitLogsLate"].Failures[0].Message, "Log in goroutine after TestHabitLogsLate has completed")
	assert.Equal(t, "a certain order of map iteration", got["TestHabitWalksMap"].Failures[0].Needs)
	requireExactReplay(t, got["TestHabitFollows"])

	simrun(t, exitFailed, append(command, "--run=Follows")...)
	got, _ = resultsByTest(t)
	require.Len(t, got["TestHabitFollows"].Failures, 1, "the saved seed's company stays")
	assert.Contains(t, got["TestHabitFollows"].Failures[0].Message, "an update was lost")
}

func TestAHandlerOfTestMainIsExplored(t *testing.T) {
	simrun(t, exitFailed, habits(t, "--runs=300", "--run=VotesTwice")...)
	got, _ := resultsByTest(t)
	assert.Contains(t, got["TestVotesTwice"].Failures[0].Message, "a vote was lost")
	requireExactReplay(t, got["TestVotesTwice"])
}

func TestOneScheduleStillHasItsLuckExplored(t *testing.T) {
	simrun(t, exitFailed, habits(t, "--time=5m", "--run=RareNumber")...)
	got, _ := resultsByTest(t)
	assert.Equal(t, "certain random numbers", got["TestRareNumber"].Failures[0].Needs)
}

func TestUnitsShareAProcess(t *testing.T) {
	var starts atomic.Int32
	t.Setenv("HABITS_STARTS", countingServer(t, &starts))
	assert.Contains(t, simrun(t, exitPassed, habits(t, "--runs=10", "--run=Opens|Table|Counted|Bubbles")...), "7 passed")
	assert.EqualValues(t, 2, starts.Load(), "one lists the tests, and one explores them")
}

func TestHabitsRaiseNoRaceAlarm(t *testing.T) {
	needFull(t)
	habits(t)
	assert.Contains(t, simrun(t, exitPassed, "run", "--adopt", "--race", "--runs=50", "--run=VotesOnce|Bubbles|Chain|Table", "."), "10 passed")
}

const ginkgoSuite = `package shop
import ("os/exec"; "sync"; "sync/atomic"; "testing"; . "github.com/onsi/ginkgo/v2")
func TestShop(t *testing.T) { RunSpecs(t, "shop") }
var _ = Describe("till", func() {
	It("prints (a/b)", func() { _ = exec.Command("true").Run() })
	It("rests", func() { Skip("closed") })
	PIt("is pending")
	It("counts", func() {
		var n atomic.Int32
		var wg sync.WaitGroup
		for range 2 { wg.Go(func() { n.Store(n.Load() + 1) }) }
		if wg.Wait(); n.Load() != 2 { Fail("a sale was lost") }
	})
})
var _ = Describe("door", Ordered, func() {
	open := false
	It("opens", func() { open = true })
	It("closes", func() { if !open { Fail("it is not open") } })
})
`

func TestGinkgoSpecsAreUnits(t *testing.T) {
	needFull(t)
	t.Chdir(t.TempDir())
	t.Setenv("GOWORK", "off")
	write(t, "go.mod", "module shop\n\ngo 1.26\n\nrequire github.com/onsi/ginkgo/v2 v2.22.2\n")
	write(t, "shop_test.go", ginkgoSuite)
	mustRun(t, "go", "mod", "tidy")
	out := simrun(t, exitFailed, "run", "--adopt", "--no-race", "--base=1", "--runs=200", "--json=r.json", ".")
	got, statuses := resultsByTest(t)
	require.Equal(t, map[string]status{
		"TestShop": statusFailed, "TestShop/till_prints_(a/b)": statusSkipped, "TestShop/till_rests": statusSkipped,
		"TestShop/till_counts": statusFailed, "TestShop/door_opens": statusPassed, "TestShop/door_closes": statusPassed,
	}, statuses, out)
	failure := got["TestShop/till_counts"].Failures[0]
	assert.Contains(t, failure.Report, "shop_test.go:12: till counts: a sale was lost")
	assert.Contains(t, simrun(t, exitFailed, "replay", failure.SeedFile), "reproduced exactly")
}
