package explore

import (
	"cmp"
	"errors"
	"strings"
	"sync"

	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// This file judges a property's samples together, when its test ends. One input
// need not reach everything.

// sampled is what a property's passing samples add up to.
type sampled struct {
	settings settings.Settings // of the first
	samples  int
	totals   loop.Totals
	coverage protocol.Coverage
	features trace.Features
}

var properties = struct {
	sync.Mutex
	sampled map[Property]*sampled
}{sampled: map[Property]*sampled{}}

// hasEnd reports whether one test sees all the inputs. Under fuzzing, each has a test of its own.
func (p Property) hasEnd() bool { return p.Owner != nil && !strings.HasPrefix(p.Test, "Fuzz") }

func (p Property) refuse(opts Options) error {
	switch {
	case opts.Workers > 1:
		return errors.New("sim.CheckRapid cannot use sim.Workers, since rapid's inputs live in this process: drop the option, or draw from t.Rapid() under sim.Check")
	case len(opts.MustReach) > 0 && !p.hasEnd():
		return errors.New("sim.CheckRapid can judge sim.MustReach only where rapid.Check is given a test's *testing.T: drop the option here")
	}
	return nil
}

// count adds a passing sample.
func (p Property) count(s *settings.Settings, tally *loop.Tally, coverage protocol.Coverage) {
	if !p.hasEnd() {
		return
	}
	properties.Lock()
	defer properties.Unlock()
	all := properties.sampled[p]
	if all == nil {
		all = &sampled{settings: *s}
		properties.sampled[p] = all
		p.Owner.Cleanup(p.judge)
	}
	all.samples++
	all.totals.Add(tally)
	all.features |= tally.Features
	all.coverage = all.coverage.With(coverage)
}

func (p Property) judge() {
	properties.Lock()
	all := properties.sampled[p]
	delete(properties.sampled, p)
	properties.Unlock()
	if p.Owner.Failed() || p.Owner.Skipped() {
		return
	}
	stats := all.totals.Stats(&loop.Tally{})
	stats.Coverage = stats.With(all.coverage)
	stats.Off = turnedOff(&all.settings, &all.totals)
	for _, note := range append(report.FeatureNotes(all.features), unmetFaults(&all.settings, &all.totals)...) {
		p.Owner.Log("racelab: " + note)
	}
	if s := &all.settings; s.Long || s.Seed != "" || s.Shard != protocol.Unsharded {
		p.Owner.Log("racelab: " + report.FlagsAreRapids)
	}
	if err := cmp.Or(unmatched(&all.settings, &all.totals, stats.Runs), unreached(&all.settings, stats)); err != nil {
		p.Owner.Error("racelab: " + err.Error())
		return
	}
	p.Owner.Log("racelab: " + report.PassedInRapid(stats, all.samples, all.settings.Exhaustive))
}
