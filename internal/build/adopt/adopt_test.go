package adopt

import (
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/model/protocol"
)

func TestEmbeddedEngineIsComplete(t *testing.T) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(t, err)
	files, err := generate(strings.TrimSpace(string(goroot)), runtime.Version())
	require.NoError(t, err)
	imports := map[string][]string{} // by package
	for name, text := range files {
		if strings.HasPrefix(name, layout.Adopted) && strings.HasSuffix(name, ".go") {
			file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
			require.NoError(t, err)
			paths := imports[path.Dir(name)]
			for _, spec := range file.Imports {
				paths = append(paths, strings.Trim(spec.Path.Value, `"`))
			}
			imports[path.Dir(name)] = paths
		}
	}
	linked := []string{layout.Adopted + "explore/driver"}
	for i := 0; i < len(linked); i++ {
		paths, copied := imports[linked[i]]
		require.True(t, copied, "add %s to internal/source.go", strings.TrimPrefix(linked[i], layout.Adopted))
		for _, pkg := range paths {
			top, _, _ := strings.Cut(pkg, "/")
			require.NotContains(t, top, ".", "%s imports %s, which an adopted module may lack", linked[i], pkg)
			if strings.HasPrefix(pkg, layout.Adopted) && !slices.Contains(linked, pkg) {
				linked = append(linked, pkg)
			}
		}
	}
	require.Contains(t, linked, layout.Adopted+"model/seedfile")
}

// An adopted is a test binary, and the directory of its package.
type adopted struct{ binary, dir string }

func build(t *testing.T, opts twin.Options) adopted {
	a := adopted{filepath.Join(t.TempDir(), "adopted.exe"), opts.Dir}
	require.NoError(t, Build(t.Context(), opts, a.binary))
	return a
}

func buildPlain(t *testing.T, opts twin.Options) adopted {
	opts.Dir, opts.Env = t.TempDir(), append(opts.Env, "GOWORK=off", "GOFLAGS=-mod=readonly")
	require.NoError(t, os.CopyFS(opts.Dir, os.DirFS("testdata/plain")))
	require.NoError(t, os.WriteFile(filepath.Join(opts.Dir, "go.mod"), []byte("module example.test/plain\n\ngo 1.25\n"), 0o666))
	return build(t, opts)
}

func (a adopted) command(pattern string, env ...string) *exec.Cmd {
	cmd := exec.Command(a.binary, "-test.v", "-test.run="+pattern)
	cmd.Dir = a.dir
	cmd.Env = append(append(cmd.Environ(), "SIM_BASE=1", "SIM_RUNS=300", "SIM_WORKERS=1"), env...)
	return cmd
}

func (a adopted) run(pattern string, env ...string) (output string, passed bool) {
	out, err := a.command(pattern, env...).CombinedOutput()
	return string(out), err == nil
}

func (a adopted) requireCorrectTestsPass(t *testing.T) {
	out, passed := a.run("^TestPass", "SIM_RUNS=50")
	require.True(t, passed, out)
	require.Equal(t, 10, strings.Count(out, "50 runs passed"), out)
	require.Contains(t, out, "torn down")
}

// savedSeed returns the text of the seed file that a report names.
func (a adopted) savedSeed(t *testing.T, report string) string {
	name := regexp.MustCompile(`simrun replay (\S+\.seed)`).FindStringSubmatch(report)
	require.NotNil(t, name, report)
	text, err := os.ReadFile(filepath.Join(a.dir, name[1]))
	require.NoError(t, err)
	return string(text)
}

func TestAdoption(t *testing.T) {
	plain := buildPlain(t, twin.Options{Env: []string{"GOPROXY=off"}})

	t.Run("correct tests pass", plain.requireCorrectTestsPass)

	t.Run("unsuitable tests are skipped with the reason", func(t *testing.T) {
		for test, reason := range map[string]string{
			"Itself":     "needs a GPU",
			"Subprocess": "starting a process is not available",
			"Allocs":     "testing.AllocsPerRun",
			"OnlyOnce":   "keeps state between runs",
		} {
			shared := test == "OnlyOnce" // it counts its runs in a global
			out, passed := plain.run("^TestSkip"+test+"$", "SIM_FRESH="+strconv.FormatBool(!shared))
			require.True(t, passed, out)
			require.Contains(t, out, "--- SKIP: TestSkip"+test)
			require.Contains(t, out, reason)
		}
		require.NoDirExists(t, filepath.Join(plain.dir, "testdata"), "no seed is saved")
	})

	t.Run("examples do not run", func(t *testing.T) {
		out, passed := plain.run("^Example")
		require.True(t, passed, out)
	})

	t.Run("the clock is lifelike", func(t *testing.T) {
		out, passed := plain.run("^TestClock", "SIM_RUNS=20")
		require.True(t, passed, out)
		require.Equal(t, 7, strings.Count(out, "20 runs passed"), out)
	})

	t.Run("a test may recover from its bubble's hang", func(t *testing.T) {
		out, passed := plain.run("^TestBubbleExpectedHangs$")
		require.True(t, passed, out)
		require.Contains(t, out, "300 runs passed")
	})

	t.Run("TestMain sees no goroutine of racelab's left", func(t *testing.T) {
		out, passed := plain.run("^TestPassSubtests$", "RACELAB_MODE=all", "SIM_WORKERS=2", "PLAIN_AWAIT=1")
		require.True(t, passed, out)
	})

	t.Run("steady work passes, with few runs", func(t *testing.T) {
		out, passed := plain.run("^TestVerdictSteady", "SIM_RUNS=")
		require.True(t, passed, out)
		require.Regexp(t, ` \d runs? passed`, out)
	})

	t.Run("a run that uses up the time is the only one", func(t *testing.T) {
		out, passed := plain.run("^TestVerdictCountsItsRuns$", "SIM_RUNS=", "SIM_TIME=1ns")
		require.True(t, passed, out)
		require.Contains(t, out, " 1 run passed")
		require.Equal(t, 1, strings.Count(out, "one more run"), out)
	})

	t.Run("a failing run is reported, however short the time", func(t *testing.T) {
		failures := 0
		for base := range 16 {
			out, _ := plain.run("^TestVerdictCoin$", "SIM_RUNS=", "SIM_TIME=1ns", "SIM_SHRINK=0", "SIM_SEEDS="+t.TempDir(), "SIM_BASE="+strconv.Itoa(base))
			if strings.Contains(out, "the coin is down") {
				failures++
				require.Contains(t, out, "it came up tails")
			}
		}
		require.NotZero(t, failures)
	})

	t.Run("work that outlasts the time is no livelock", func(t *testing.T) {
		out, passed := plain.run("^TestVerdictEndlessWork$", protocol.EnvDeadline+"=1 1")
		require.True(t, passed, out)
		require.Contains(t, out, "time ran out while the test was still running")
		require.NotContains(t, out, "livelock")
	})

	t.Run("a hang in every schedule needs no plain run", func(t *testing.T) {
		out, passed := plain.run("^TestVerdictAlways", "SIM_SHRINK=0")
		require.False(t, passed, out)
		require.Equal(t, 2, strings.Count(out, "--- FAIL"), out)
		require.NoFileExists(t, filepath.Join(plain.dir, "ran-plainly"))
	})

	t.Run("a failure that no plain run has is inconclusive, and hides no other", func(t *testing.T) {
		for range 2 { // its seed is saved, and must not fail the next search
			out, passed := plain.run("^TestVerdictOnlyInside$")
			require.True(t, passed, out)
			require.Regexp(t, `(?s)something real is missing.*a plain run passed.*-inconclusive.seed.*--- SKIP`, out)
		}
		out, passed := plain.run("^TestVerdictRaceBehindThat$", "RACELAB_MODE=all")
		require.False(t, passed, out)
		require.Regexp(t, `(?s)saw the middle.*needs: +\d preemptions? \(`, out)
	})

	t.Run("globals are fresh, and the goroutines of init take part", func(t *testing.T) {
		out, passed := plain.run("^Test(SkipOnlyOnce|GlobalsSound)$")
		require.True(t, passed, out)
		require.Equal(t, 2, strings.Count(out, "--- PASS"), out)
		require.Contains(t, out, "plain.echo (started at globals_test.go:")

		out, passed = plain.run("^TestGlobalsLossy$")
		require.False(t, passed, out)
		require.Contains(t, out, "lost an update")
		require.Contains(t, plain.savedSeed(t, out), "\nfresh-globals\n")
	})

	t.Run("a seed file that was made without fresh globals replays without", func(t *testing.T) {
		out, passed := plain.run("^TestGlobalsUnanswered$", "SIM_FRESH=false")
		require.False(t, passed, out)
		require.Contains(t, out, "--fresh=false")
		require.NotContains(t, plain.savedSeed(t, out), "fresh-globals")

		out, passed = plain.run("^TestGlobalsUnanswered$")
		require.False(t, passed, out)
		require.Contains(t, out, "the timer did not fire")
		require.NotContains(t, out, "not an exact replay")
	})

	t.Run("a flaky test becomes a seed", func(t *testing.T) {
		out, passed := plain.run("^TestFailFlaky$")
		require.False(t, passed, out)
		require.Contains(t, out, "fail_test.go:37: peak is 1, want 2", "the site is the helper's caller")
		require.Contains(t, out, "observing")
		require.NotContains(t, out, layout.Adopted)
		seed := regexp.MustCompile(`simrun replay (\S+\.seed)`).FindStringSubmatch(out)
		require.NotNil(t, seed, out)

		out, passed = plain.run("^TestFailFlaky$", "SIM_SEED="+seed[1])
		require.False(t, passed, out)
		require.Contains(t, out, "peak is 1, want 2")
		require.NotContains(t, out, "not an exact replay")
	})

	t.Run("other failures", func(t *testing.T) {
		for _, c := range []struct{ test, env, want string }{
			{"TestFailPanic", "", "panic: assignment to entry in nil map"},
			{"TestFailInSubtest", "", "panic: lost the peak"},
			{"TestFailInBubble", "", "1 blocked goroutine will never end"},
			{"TestBubbleUnexpectedHang", "", "waits for sync.WaitGroup.Wait at bubble_test.go"},
			{"TestBubbleHangOnALock", "", "waits for lock at bubble_test.go"},
			{"TestFailAlways", "", "plainly broken"},
			{"TestPassLeaking", "SIM_LEAKS=1", "outlived the test"},
			{"TestPassUnlessStalled", "SIM_STALLS=2s", "timed out"},
		} {
			out, passed := plain.run("^"+c.test+"$", strings.Fields(c.env)...)
			require.False(t, passed, out)
			require.Contains(t, out, c.want)
			require.Contains(t, out, "simrun replay")
			require.NotContains(t, out, "simAdopt")
			require.Contains(t, out, "PLAIN_SETTING = false", "a failed run's cleanups run")
		}
	})
}

func needFull(t *testing.T) {
	if os.Getenv("RACELAB_FULL") != "1" {
		t.Skip("slow; set RACELAB_FULL=1")
	}
}

func TestAdoptionUnderRace(t *testing.T) {
	needFull(t)
	buildPlain(t, twin.Options{Race: true}).requireCorrectTestsPass(t)
}

func TestAdoptionOnNextGo(t *testing.T) {
	if needFull(t); strings.HasPrefix(runtime.Version(), "go1.27") {
		t.Skip("TestAdoption covers it")
	}
	buildPlain(t, twin.Options{Env: []string{"GOTOOLCHAIN=go1.27.3"}}).requireCorrectTestsPass(t)
}
