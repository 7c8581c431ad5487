package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/seedfile"
)

// findOversell returns the failure of TestOversell.
func findOversell(t *testing.T, args ...string) failure {
	simrun(t, exitFailed, append([]string{"run", "--no-race", "--run=Oversell", "--runs=200", "--json=r.json"}, args...)...)
	return readResults(t, "r.json").Tests[0].Failures[0]
}

func TestSeedFileOutlivesMovesAndEdits(t *testing.T) {
	f := findOversell(t, prebuilt(t))
	saved := read(t, f.SeedFile)
	t.Setenv("PATH", startPath)
	dir := enterModule(t) // another checkout than the binary's
	write(t, filepath.Join(dir, "shop", f.SeedFile), saved)

	// The path is the one in the report, and the folder is not the package's.
	out := simrun(t, exitFailed, "replay", f.SeedFile)
	require.Contains(t, out, "FAIL: reproduced exactly; trace hash "+f.Hash)
	require.Regexp(t, `shop.go:22 +lock s.mu \[\w\] +s.mu.Lock\(\) // </script>`, out)
	require.NotContains(t, out, "\x1b")

	edit(t, "shop/shop.go", "\tif s.Left() > 0 {", "\ts.Left()\n\tif s.Left() > 0 {")
	out = simrun(t, exitFailed, "replay", "--brief", f.SeedFile)
	require.Contains(t, out, "FAIL: still fails (assertion), but this is not an exact replay")
	require.Contains(t, out, "diverged")

	edit(t, "shop/shop.go", "s.left--", "s.left = max(s.left-1, 0)")
	out = simrun(t, exitPassed, "replay", f.SeedFile)
	require.Contains(t, out, "PASS: the recorded assertion failure is gone; this is not an exact replay")

	edit(t, "shop/shop.go", "max(", "undefinedName(")
	require.Contains(t, simrun(t, exitMisuse, "replay", f.SeedFile), "undefinedName")
}

var startPath = os.Getenv("PATH")

func TestShrinkAndViewASeed(t *testing.T) {
	binary := prebuilt(t)
	f := findOversell(t, binary)
	require.Contains(t, simrun(t, exitFailed, "replay", binary, ".", "TestOversell", f.Seed), "oversold: -1 left")
	require.Contains(t, simrun(t, exitFailed, "shrink", binary, "-o", "small.seed", ".", "TestOversell", f.Seed), "simrun replay small.seed")
	small, err := seedfile.Read("small.seed")
	require.NoError(t, err)
	require.Equal(t, f.Hash, small.Hash)

	simrun(t, exitPassed, "view", binary, "small.seed")
	require.Contains(t, read(t, "small.html"), "Where they part", "it has a passing run beside it")
	require.NotContains(t, read(t, "small.html"), "<i>now")
	simrun(t, exitPassed, "view", binary, "--perfetto", "small.seed")
	require.True(t, json.Valid([]byte(read(t, "small.json"))))

	require.Contains(t, simrun(t, exitPassed, "replay", binary, ".", "TestPlenty", "1"), "PASS; trace hash")
	require.Contains(t, simrun(t, exitPassed, "shrink", binary, ".", "TestPlenty", "1"), "nothing to shrink")
}

// The commands of a report go through a real shell, to stand-ins that print their arguments.
func TestPrintedCommandsSurviveAShell(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("needs bash")
	}
	binary := prebuilt(t)
	out := simrun(t, exitFailed, "run", binary, "--run=Names", "--runs=200")
	words := func(label string) []string {
		match := regexp.MustCompile(label + `: +(.*)`).FindStringSubmatch(out)
		require.NotNil(t, match, out)
		printed, err := exec.Command(bash, "-c", `simrun() { printf '%s\n' "$@"; }; go() { simrun "$@"; }; `+match[1]).CombinedOutput()
		require.NoError(t, err, "%s", printed)
		return strings.Split(strings.TrimSpace(string(printed)), "\n")
	}
	require.Contains(t, simrun(t, exitFailed, append(words("replay"), binary)...), "reproduced exactly")

	goTest := words("unshrunk")
	require.Equal(t, []string{"test", "example.test/app/shop", "-run"}, goTest[:3])
	rerun, err := exec.Command(strings.TrimPrefix(binary, "--binary="), append([]string{"-test.run"}, goTest[3:]...)...).CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(rerun), "oversold")
}

func TestMisuse(t *testing.T) {
	binary := prebuilt(t)
	good := read(t, findOversell(t, binary).SeedFile)
	write(t, "cut.seed", good[:len(good)/2])
	write(t, "foreign.seed", "hello\n")
	write(t, "newer.seed", strings.Replace(good, "racelab seed 2", "racelab seed 99", 1))
	write(t, "elsewhere.seed", strings.Replace(good, "example.test/app", "example.test/other", 1))
	check := func(args, want string) {
		t.Helper()
		require.Regexp(t, want, simrun(t, exitMisuse, strings.Fields(args)...))
	}
	check("replay cut.seed", "cut.seed: .*(cut short|truncated)")
	check("replay foreign.seed", "foreign.seed: .*not a")
	check("replay newer.seed", "newer.seed: .*99")
	check("replay missing.seed", "cannot read the seed file")
	check("replay", "give a seed file, or a package, a test and a seed")
	check("replay 7f3a", "a bare seed needs its package and test")
	check("replay . TestOversell xyz", "hex digits")
	check("replay . TestOversell 1", "no go command on PATH")
	check("replay --binary=cut.seed . TestOversell 1", "cut.seed")
	check("run --shard=2/2", "i from 0 to n-1")
	check("run --runs=0", "at least 1")
	check("run --time=soon", "see 'simrun run --help'")
	check("run --json ./...", "take a file's name")
	check("replya", "Did you mean this\\?\\s+replay")
	with := func(want string, args ...string) {
		t.Helper()
		require.Contains(t, simrun(t, exitMisuse, append(args, binary)...), want)
	}
	with("has no test TestMissing", "replay", ".", "TestMissing", "1")
	with("starts no simulation", "replay", ".", "TestOrdinaryCrash", "1")
	with("name a subtest", "replay", ".", "TestNames", "1")
	with("no simulation test matches", "run", "--run=Missing")
	with("cut.seed", "run", "--json=cut.seed/r.json")

	foreign, err := filepath.Abs("elsewhere.seed")
	require.NoError(t, err)
	t.Setenv("PATH", startPath)
	enterModule(t)
	write(t, "plain/plain_test.go", "package plain\n")
	require.Contains(t, simrun(t, exitMisuse, "replay", foreign), "belongs to package example.test/other/shop")
	check("run ./plain", "--adopt explores ordinary tests")
	check("run ./missing", "missing")
	check("replay ./... TestOversell 1", "names 2 packages")
}

func TestUpkeep(t *testing.T) {
	enterModule(t)
	cache := t.TempDir()
	t.Setenv("RACELAB_CACHE", cache)
	require.Regexp(t, `ok +runtime patch`, simrun(t, exitPassed, "doctor"))

	var l launch
	require.NoError(t, json.Unmarshal([]byte(simrun(t, exitPassed, "env", "--json", "--step=3", "./shop", "TestOversell", "1f")), &l))
	require.Equal(t, "1f", l.Env["SIM_SEED"])
	require.Contains(t, l.Args, "-test.run=^TestOversell$")
	overlay := regexp.MustCompile(`-overlay=(.*)`).FindStringSubmatch(strings.Join(l.BuildFlags, "\n"))[1]
	require.FileExists(t, overlay)

	require.Contains(t, simrun(t, exitPassed, "clean"), cache)
	require.NoFileExists(t, overlay)
	t.Setenv("RACELAB_CACHE", "relative")
	require.Regexp(t, `FAIL +cache`, simrun(t, exitMisuse, "doctor"))
}

func TestHelpAndCompletion(t *testing.T) {
	for _, cmd := range (&app{}).rootCommand().Commands() {
		require.Contains(t, simrun(t, exitPassed, cmd.Name(), "--help"), "Examples:\n  simrun "+cmd.Name())
	}
	require.Contains(t, simrun(t, exitPassed, "completion", "bash"), "__start_simrun")
	require.Contains(t, simrun(t, exitPassed, "__complete", "replay", ""), "seed\n")
}

func TestReplayRepeatsTheSeedFilesBuild(t *testing.T) {
	needFull(t)
	enterModule(t)
	write(t, "shop/tagged_test.go", `//go:build extra

package shop

import (
	"testing"

	"github.com/racelab/racelab/sim"
)

func TestRace(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		s := &Stock{left: 1}
		go func() { s.left++ }()
		s.Buy()
	})
}
`)
	out := simrun(t, exitFailed, "run", "--race", "--tags=extra", "--run=TestRace", "--runs=20", "./shop")
	require.Contains(t, out, "go test -race -tags=extra example.test/app/shop")
	out = simrun(t, exitFailed, "replay", seedFiles(t, "shop")[0])
	require.Contains(t, out, "FAIL: reproduced exactly")
	t.Log(out)
}
