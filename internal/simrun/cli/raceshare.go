package cli

import (
	"context"
	"debug/buildinfo"
	"encoding/json"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/simrun/testbin"
)

// This file gives a share of each search to a build with the race detector, which
// sees what no scheduling point can: races inside the standard library and dependencies.

// raceShares is how many parts a budget has, of which the detector gets one.
const raceShares = protocol.RaceShareDivisor + 1

// buildForRaces returns the counterpart with the detector of each binary that needs and can have one.
func (a *app) buildForRaces(ctx context.Context, o *runOptions, all []simulation) map[*testbin.Binary]*testbin.Binary {
	builds := map[*testbin.Binary]*testbin.Binary{}
	if o.noRace || o.runs == 1 {
		return builds
	}
	withDetector := o.settings
	withDetector.Race = true
	withDetector.Instrument = "" // it has no plain-memory points
	told := map[string]bool{}
	for _, sim := range all {
		if _, tried := builds[sim.binary]; tried || hasDetector(sim.binary) {
			continue
		}
		builds[sim.binary] = nil
		if o.binary != "" {
			a.warn("the race detector is off: run a binary from 'simrun build --race' as well")
			continue
		}
		binary, err := a.compile(ctx, &withDetector, sim.binary.Package)
		switch {
		case err == nil:
			builds[sim.binary] = binary
		case ctx.Err() == nil && !told[err.Error()]:
			told[err.Error()] = true
			a.warn("the race detector is off, since Go cannot build with it here (--no-race does not try):\n%s", indent(err.Error()))
		}
	}
	return builds
}

// hasDetector asks the binary, since GOFLAGS or --build-flag may have put it there.
func hasDetector(b *testbin.Binary) bool {
	info, err := buildinfo.ReadFile(b.Path)
	return err == nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// exploreInShares explores a test in its own binary, and then in raceBuild unless that is nil.
func (a *app) exploreInShares(ctx context.Context, o *runOptions, sim simulation, raceBuild *testbin.Binary, share time.Duration, place string) *testResult {
	if raceBuild == nil {
		return a.explore(ctx, o, sim, share, place)
	}
	// The second binary takes its share of what it is given, wherever the budget comes from.
	first, second := *o, *o
	if o.runs > 0 {
		raceRuns := max(o.runs/raceShares, 1)
		first.runs, second.runs = o.runs-raceRuns, raceRuns*protocol.RaceShareDivisor
	}
	share -= share / raceShares

	r := a.explore(ctx, &first, sim, share, place)
	if ctx.Err() != nil || r.Status != statusPassed && len(r.Failures) == 0 {
		return r
	}
	second.shareEnv = raceShareEnv(r.Failures)
	r.addRaceShare(a.explore(ctx, &second, simulation{binary: raceBuild, test: sim.test, raceShare: true}, share, place))
	return r
}

func raceShareEnv(found []failure) []string {
	causes := []string{}
	for _, f := range found {
		causes = append(causes, f.Cause)
	}
	known, _ := json.Marshal(causes) // strings always encode
	return []string{
		protocol.EnvRaceShare + "=" + string(known),
		protocol.EnvRace + "=atexit_sleep_ms=0 " + os.Getenv(protocol.EnvRace), // or each process would end with a second's sleep
	}
}

// addRaceShare counts in the second search. A test that skips itself there keeps its status.
func (r *testResult) addRaceShare(race *testResult) {
	r.RaceRuns = race.Runs
	r.Runs += race.Runs
	r.Discarded += race.Discarded
	r.Distinct = max(r.Distinct, race.Distinct) // the two may have tried the same schedules
	r.Seconds += race.Seconds
	for name, runs := range race.Conditions {
		if r.Conditions == nil {
			r.Conditions = map[string]int{}
		}
		r.Conditions[name] += runs
	}
	r.Failures = append(r.Failures, race.Failures...)
	if r.Status == statusPassed && race.Status != statusSkipped {
		r.Status, r.Reason = race.Status, race.Reason
	}
}
