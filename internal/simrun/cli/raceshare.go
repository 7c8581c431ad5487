package cli

import (
	"context"
	"debug/buildinfo"
	"encoding/json"
	"runtime/debug"
	"slices"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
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

// exploreInShares explores a unit in its own binary, and then in the one with the detector,
// if there is one. It adds to the unit's result, or else returns its subtests.
func (c *campaign) exploreInShares(ctx context.Context, o *runOptions, t turn) (subtests []*unit) {
	// The second binary takes its share of what it is given, wherever the budget comes from.
	first, second := *o, *o
	t.binary = t.unit.binary
	raceBuild := c.raceBuilds[t.binary]
	if raceBuild != nil {
		t.share -= t.share / raceShares
		if first.runs > 0 {
			raceRuns := max(first.runs/raceShares, 1)
			first.runs, second.runs = first.runs-raceRuns, raceRuns*protocol.RaceShareDivisor
		}
	}
	if t.result != nil {
		t.known = t.result.Failures
	}
	r, subtests := c.explore(ctx, &first, t)
	if subtests != nil {
		return subtests
	}
	c.mutex.Lock()
	if t.result == nil {
		t.result = r
	} else {
		t.result.add(r)
	}
	c.mutex.Unlock()
	if r = t.result; raceBuild != nil && ctx.Err() == nil && (r.isOpen() || r.Status == statusInconclusive && !r.isLate) {
		second.extraEnv = raceShareEnv(r.Failures)
		t.binary, t.known, t.isKnown = raceBuild, r.Failures, true
		race, _ := c.explore(ctx, &second, t)
		c.mutex.Lock()
		defer c.mutex.Unlock()
		r.addRaceShare(race)
	}
	return nil
}

func raceShareEnv(found []failure) []string {
	causes := []string{}
	for _, f := range found {
		causes = append(causes, f.Cause)
	}
	known, _ := json.Marshal(causes) // strings always encode
	return []string{protocol.EnvRaceShare + "=" + string(known)}
}

// addRaceShare counts in the second search.
func (r *testResult) addRaceShare(race *testResult) {
	r.add(race)
	r.RaceRuns = race.Runs
	if race.Runs > 0 {
		r.stats.Off = slices.DeleteFunc(r.stats.Off, func(what string) bool { return what == report.RaceDetector })
		r.stats.Scope = append(r.stats.Scope, report.Count(race.Runs, "run")+" with the "+report.RaceDetector)
		r.Off, r.Scope = r.stats.Off, r.stats.Scope
	}
}
