package driver

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

func inRapid(opts ...sim.Option) func(*testing.T) {
	return func(t *testing.T) {
		rapid.Check(t, func(rt *rapid.T) {
			odd := rapid.Bool().Draw(rt, "odd")
			sim.CheckRapid(rt, func(*sim.T) {
				probe.Sometimes("odd", odd)
				count(2)
			}, opts...)
		})
	}
}

func inBench(opts ...sim.Option) func(*testing.T) {
	return func(t *testing.T) {
		if testing.Benchmark(func(b *testing.B) { sim.Bench(b, func(*sim.T) {}, opts...) }).N == 0 {
			t.Fatal("the benchmark was refused")
		}
	}
}

func init() {
	maps.Copy(scenarios, map[string]func(*testing.T){
		"passes":       func(t *testing.T) { sim.Check(t, func(*sim.T) { count(2) }) },
		"always fails": func(t *testing.T) { sim.Check(t, func(t *sim.T) { t.Fatal("a bug") }) },
		"short, then long": func(t *testing.T) {
			sim.Check(t, func(*sim.T) {}, sim.Runs(10))
			sim.Check(t, func(*sim.T) {}, sim.Runs(2000))
		},
		"explores with state": func(t *testing.T) {
			runs := 0
			sim.Explore(t, func(*sim.T) {
				runs++
				count(runs % 3)
			})
		},
		"rapid reaches":           inRapid(sim.MustReach("odd")),
		"rapid does not reach":    inRapid(sim.MustReach("never")),
		"rapid does not match":    inRapid(sim.PanicIn("absent")),
		"rapid with workers":      inRapid(sim.Workers(2)),
		"rapid exhausts":          inRapid(sim.Exhaustive(1)),
		"rapid does not exhaust":  inRapid(sim.Exhaustive(-1), sim.Runs(2)),
		"rapid with a fixed base": inRapid(sim.Base(1), sim.Runs(1)),
		"bench":                   inBench(sim.Base(1)),
		"bench exhausts":          inBench(sim.Exhaustive(1)),
		"bench reaches":           inBench(sim.MustReach("x")),
	})
}

func TestAPassSaysWhatItCovered(t *testing.T) {
	assert.Regexp(t, `racelab: 1,000 runs passed, from base 0+1: \d+ distinct schedules; off: .*stalls\n`, pass(t, t.TempDir(), "passes"))

	alone := sim.Explore(t, func(*sim.T) { probe.Fault("disk") }, sim.AllowLeaks(), sim.NoAccessPoints(), sim.WithoutFaults("disk"), clock.Stalls(time.Second))
	assert.Equal(t, 1, alone.Distinct)
	assert.Contains(t, alone.Summary, `plain-memory points, leak check, fault "disk"`)
	assert.NotContains(t, alone.Summary, "stalls")
	assert.Equal(t, !rt.RaceEnabled, strings.Contains(alone.Summary, "race detector"))
}

func TestAFaultThatNoRunMetIsNotCalledOff(t *testing.T) {
	r := sim.Explore(t, func(t *sim.T) {
		probe.Fault("disk")
		probe.Fault("link")
		probe.Sometimes("retried", false)
		t.Faults("dsik")
	}, sim.Base(1), sim.WithoutFaults("dsik", "link", "retried"))

	assert.Positive(t, r.Reached["disk"])
	assert.True(t, strings.HasSuffix(r.Summary, `stalls, fault "link"`), r.Summary)
	assert.Equal(t, []string{report.UnmetFault("dsik"), report.UnmetFault("retried")}, r.Notes)
}

func TestWorkersCountTheSameDistinctSchedules(t *testing.T) {
	body := func(*sim.T) { count(3) }
	one := sim.Explore(t, body, sim.Base(1), sim.Runs(2000))
	require.Greater(t, one.Distinct, 10)
	assert.Equal(t, one.Distinct, sim.Explore(t, body, sim.Base(1), sim.Runs(2000), sim.Workers(2)).Distinct)
}

func TestTheSmallestBudgetStillMakesARun(t *testing.T) {
	for _, workers := range []string{"-sim.workers=1", "-sim.workers=2"} {
		assert.Contains(t, fail(t, t.TempDir(), "always fails", "-sim.time=1ns", workers), "a bug")
	}
}

func TestAnEmptyShardIsNoPass(t *testing.T) {
	out := pass(t, t.TempDir(), "always fails", "-sim.shard=4/8")
	assert.Regexp(t, `(?s)warning: .*no run was made.*--- SKIP`, out)

	out = pass(t, t.TempDir(), "short, then long", "-sim.shard=4/8")
	assert.Regexp(t, `(?s)no run was made.*256 runs passed.*shard 4/8.*--- PASS`, out)
}

func TestExploreLogsItsNotes(t *testing.T) {
	assert.Contains(t, pass(t, t.TempDir(), "explores with state"), "runs depend on state")
}

func TestCheckRapidHonoursOrRefusesEachOption(t *testing.T) {
	flags := []string{"-rapid.seed=1", "-rapid.nofailfile", "-rapid.checks=20"}
	for scenario, want := range map[string]string{
		"rapid reaches":           "400 runs passed, for 20 inputs from rapid",
		"rapid exhausts":          "every schedule of each tried; with up to 1 preemption",
		"rapid with a fixed base": "20 runs passed, for 20 inputs from rapid: 1 distinct schedule;",
	} {
		assert.Contains(t, pass(t, t.TempDir(), scenario, flags...), want)
	}
	for scenario, want := range map[string]string{
		"rapid does not reach":   `not reached in 400 runs: "never"`,
		"rapid does not match":   `sim.PanicIn("absent") matched no function`,
		"rapid with workers":     "cannot use sim.Workers",
		"rapid does not exhaust": "more schedules than the 2",
	} {
		assert.Contains(t, fail(t, t.TempDir(), scenario, flags...), want)
	}
}

func TestBenchRefusesWhatItCannotDo(t *testing.T) {
	pass(t, t.TempDir(), "bench", "-test.benchtime=10x")
	for _, scenario := range []string{"bench exhausts", "bench reaches"} {
		assert.Contains(t, fail(t, t.TempDir(), scenario, "-test.benchtime=10x"), "the benchmark was refused")
	}
}
