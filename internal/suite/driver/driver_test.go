// Package driver tests what surrounds a run: flags, saved seeds, workers and misuse.
// A test that has to fail is a TestScenario, which the others run in a child process.
package driver

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

func count(adders int) int32 {
	var n atomic.Int32
	var wg sync.WaitGroup
	for range adders {
		wg.Go(func() { n.Store(n.Load() + 1) })
	}
	wg.Wait()
	return n.Load()
}

func lostUpdate(t *sim.T) { require.EqualValues(t, 2, count(2), "an update was lost") }

// rarely is true for about one seed in 4,000.
func rarely(t *sim.T) bool {
	bits := rapid.SliceOfN(rapid.Bool(), 12, 12).Draw(t.Rapid(), "bits")
	for _, b := range bits {
		if !b {
			return false
		}
	}
	return true
}

var scenarios = map[string]func(t *testing.T){
	"lost update": func(t *testing.T) { sim.Check(t, lostUpdate) },
	"nested Check": func(t *testing.T) {
		sim.Check(t, func(*sim.T) { sim.Check(t, func(*sim.T) {}) })
	},
	"nested rapid.Check": func(t *testing.T) {
		sim.Check(t, func(t *sim.T) { rapid.Check(t, func(*rapid.T) {}) })
	},
	"nested rapid.Check on the outer T": func(t *testing.T) {
		sim.Check(t, func(*sim.T) { rapid.Check(t, func(*rapid.T) {}) })
	},
	"outer T": func(t *testing.T) { sim.Check(t, func(*sim.T) { t.Error("wrong T") }) },
	"two drawers": func(t *testing.T) {
		sim.Check(t, func(t *sim.T) {
			source := t.Rapid()
			rapid.Int().Draw(source, "a")
			go rapid.Int().Draw(source, "b")
		})
	},
	"all skipped": func(t *testing.T) { sim.Check(t, func(t *sim.T) { t.Rapid().Skip() }) },
	"no match":    func(t *testing.T) { sim.Check(t, lostUpdate, sim.Runs(1), sim.Exhaustive(0), sim.PanicIn("absent")) },
	"no runs":     func(t *testing.T) { sim.Check(t, lostUpdate, sim.Runs(0)) },
	"twin nodes": func(t *testing.T) {
		sim.Check(t, func(t *sim.T) {
			t.Node("a", func() {})
			t.Node("a", func() {})
		})
	},
	"crash": func(t *testing.T) {
		sim.Check(t, func(t *sim.T) {
			var nothing func()
			if rarely(t) {
				go nothing()
			}
		}, sim.Runs(100_000))
	},
	"silent death": func(t *testing.T) {
		sim.Check(t, func(t *sim.T) {
			if rarely(t) {
				rt.Enter() // which is how the engine reaches the real process
				syscall.Exit(7)
			}
		}, sim.Runs(100_000))
	},
	"CheckRapid": func(t *testing.T) {
		rapid.Check(t, func(rt *rapid.T) {
			adders := rapid.IntRange(1, 9).Draw(rt, "adders")
			sim.CheckRapid(rt, func(t *sim.T) { require.EqualValues(t, adders, count(adders), "an update was lost") })
		})
	},
}

func TestScenario(t *testing.T) {
	scenario := scenarios[os.Getenv("SCENARIO")]
	if scenario == nil {
		t.Skip("run by the other tests")
	}
	scenario(t)
}

// command returns the process that runs a scenario in dir.
func command(t *testing.T, dir, scenario string, flags ...string) *exec.Cmd {
	binary, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), binary, append([]string{"-test.run=^TestScenario$", "-sim.base=1"}, flags...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "SCENARIO="+scenario)
	return cmd
}

// fail runs a scenario that must fail, and returns what it printed.
func fail(t *testing.T, dir, scenario string, flags ...string) string {
	t.Helper()
	out, err := command(t, dir, scenario, flags...).CombinedOutput()
	require.Error(t, err, "%s", out)
	return string(out)
}

// pass runs one that must not, and returns its log.
func pass(t *testing.T, dir, scenario string, flags ...string) string {
	t.Helper()
	out, err := command(t, dir, scenario, append([]string{"-test.v"}, flags...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func TestMisuseGetsOneMessage(t *testing.T) {
	for _, c := range []struct{ scenario, flag, want string }{
		{"nested Check", "", "cannot start inside another"},
		{"nested rapid.Check", "", "rapid.Check cannot run inside a simulation"},
		{"nested rapid.Check on the outer T", "", "rapid.Check cannot run inside a simulation"},
		{"outer T", "", "failed the outer *testing.T"},
		{"two drawers", "", "two goroutines draw"},
		{"all skipped", "", "nothing was tested"},
		{"no match", "", `sim.PanicIn("absent") matched no function`},
		{"no runs", "", "sim.Runs(0)"},
		{"twin nodes", "", "a name of its own"},
		{"lost update", "-sim.seed=xyz", "hex digits"},
		{"lost update", "-sim.seed=12345678901234567", "hex digits"},
		{"lost update", "-sim.seed=absent.seed", "absent.seed"},
		{"lost update", "-sim.runs=many", `-sim.runs: "many" is not a whole number`},
		{"lost update", "-sim.shard=4/4", "-sim.shard"},
	} {
		t.Run(c.scenario+c.flag, func(t *testing.T) {
			out := fail(t, t.TempDir(), c.scenario, c.flag)
			assert.Contains(t, out, c.want)
			assert.Len(t, regexp.MustCompile(`racelab: `).FindAllString(out, -1), 1, out)
			assert.NotContains(t, out, "goroutine 1")
		})
	}
}

func TestSeedIsSavedAndReplayedFirst(t *testing.T) {
	dir := t.TempDir()
	out := fail(t, dir, "lost update")
	assert.Contains(t, out, "found in run")
	saved, _ := filepath.Glob(filepath.Join(dir, "testdata", "seeds", "*.seed"))
	require.Len(t, saved, 1)
	assert.Contains(t, out, "simrun replay testdata/seeds/"+filepath.Base(saved[0]))

	seed := regexp.MustCompile(`-sim.seed=\w+`).FindString(out)
	assert.Contains(t, fail(t, t.TempDir(), "lost update", seed), "an update was lost")

	out = fail(t, dir, "lost update")
	assert.Contains(t, out, filepath.Base(saved[0]))
	assert.NotContains(t, out, "found in run")
}

func TestSeedIsPrintedIfItCannotBeSaved(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "testdata"), nil, 0o600))
	assert.Regexp(t, `(?s)could not be saved.*preempt `, fail(t, dir, "lost update"))
}

func TestCrashGivesItsSeed(t *testing.T) {
	seedIn := func(out string) string { return regexp.MustCompile(`-sim.seed=\w+`).FindString(out) }
	base := regexp.MustCompile(`-sim.base=\w+`).FindString(fail(t, t.TempDir(), "crash"))
	require.NotEmpty(t, base, "a run that was derived from others has no seed")
	assert.Contains(t, fail(t, t.TempDir(), "crash", base), "go of nil func value")

	t.Setenv("RACELAB_SIGNAL", "none")
	seed := seedIn(fail(t, t.TempDir(), "crash"))
	require.NotEmpty(t, seed)
	assert.Contains(t, fail(t, t.TempDir(), "crash", seed), "go of nil func value")

	out := fail(t, t.TempDir(), "silent death", "-sim.workers=2")
	assert.Contains(t, out, "exit status 7")
	assert.Empty(t, fail(t, t.TempDir(), "silent death", seedIn(out)), "the seed should end the process, silently")
}

func TestCheckRapidShrinksInputsAndSchedule(t *testing.T) {
	out := fail(t, t.TempDir(), "CheckRapid", "-rapid.seed=1", "-rapid.nofailfile")
	assert.Regexp(t, `(?s)draw adders: 2.*an update was lost.*-- preempted --`, out)
	assert.NotContains(t, out, "flaky")
}

var runsSoFar atomic.Int32 // the search must not take its climbing for progress

func TestWorkersGiveTheVerdictOfOne(t *testing.T) {
	var here int
	body := func(t *sim.T) {
		here++
		runsSoFar.Add(1)
		probe.Sometimes("lost", count(2) < 2)
		require.False(t, rarely(t) && rapid.Bool().Draw(t.Rapid(), "one more") && rapid.Bool().Draw(t.Rapid(), "and another"))
	}
	one := sim.Explore(t, body, sim.Base(2), sim.Runs(500_000), sim.NoShrink())
	here = 0
	three := sim.Explore(t, body, sim.Base(2), sim.Runs(500_000), sim.NoShrink(), sim.Workers(3))
	require.NotNil(t, one.Failure)
	require.NotNil(t, three.Failure)
	assert.Greater(t, one.Runs, 256, "the failure should lie beyond the first batch")
	assert.Less(t, here, 10, "the runs were not in the workers")
	assert.Equal(t, one.Runs, three.Runs)
	hash := regexp.MustCompile(`(?m)^hash \w+`)
	assert.Equal(t, hash.FindStringSubmatch(one.Failure.ShrunkSeed)[0], hash.FindString(three.Failure.ShrunkSeed))
	assert.Equal(t, one.Reached, three.Reached)
}

func TestShardsAddUpToTheWhole(t *testing.T) {
	t.Setenv("RACELAB_SIGNAL", "none") // each shard learns only from its own runs
	body := func(*sim.T) { probe.Sometimes("lost", count(2) < 2) }
	whole := sim.Explore(t, body, sim.Base(1), sim.Runs(1500))
	var runs, lost int
	for _, shard := range []string{"0/3", "1/3", "2/3"} {
		t.Setenv("SIM_SHARD", shard)
		part := sim.Explore(t, body, sim.Base(1), sim.Runs(1500))
		assert.Less(t, part.Runs, 600)
		runs, lost = runs+part.Runs, lost+part.Reached["lost"]
	}
	assert.Equal(t, 1500, runs)
	assert.Equal(t, whole.Reached["lost"], lost)
}

func TestParallelSimulations(t *testing.T) {
	for range 4 {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			assert.NotNil(t, sim.Explore(t, lostUpdate, sim.Base(1)).Failure)
		})
	}
}
