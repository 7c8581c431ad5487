package explore

import (
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/exhaustive"
	"github.com/racelab/racelab/internal/search/searcher"
)

// This file works out what a pass does and does not stand for.

// turnedOff lists what these settings kept from every run.
func turnedOff(s *settings.Settings, totals *loop.Totals) (off []string) {
	add := func(when bool, what string) {
		if when {
			off = append(off, what)
		}
	}
	add(!rt.RaceEnabled, report.RaceDetector)
	add(s.Stalls == 0, "stalls")
	add(s.NoAccesses, "plain-memory points")
	add(s.AllowLeaks, "leak check")
	for _, name := range s.NoFaults {
		c := totals.Condition(name)
		add(c.IsFault && c.Runs == 0, "fault "+strconv.Quote(name))
	}
	return off
}

// unmetFaults returns a note for each name in WithoutFaults that turned nothing off.
func unmetFaults(s *settings.Settings, totals *loop.Totals) (notes []string) {
	for _, name := range s.NoFaults {
		if c := totals.Condition(name); c.OfChaos {
			notes = append(notes, report.ChaosStaysOn(name))
		} else if !c.IsFault {
			notes = append(notes, report.UnmetFault(name))
		}
	}
	return notes
}

// exhaustiveScope returns the clauses that say in what sense an exhaustive search tried everything.
func exhaustiveScope(reach searcher.Reach, bound int) (scope []string) {
	add := func(when bool, clause string) {
		if when {
			scope = append(scope, clause)
		}
	}
	add(bound >= 0, "with up to "+report.Count(bound, "preemption"))
	add(reach.HeldFixed, report.InputsHeldFixed(reach.Values))
	add(reach.Inputs > 0 && !reach.DrawsVary, report.AllInputs(reach.Inputs))
	add(reach.DrawsVary, report.SomeInputs(reach.Inputs))
	add(reach.Limits&exhaustive.FewFirings != 0, report.FewFirings)
	add(reach.Limits&exhaustive.FewAnswers != 0, report.FewAnswers)
	return append(scope, report.NoiseHeldFixed)
}

// isExhausted is true only where exhaustiveScope names all that was left out.
func isExhausted(reach searcher.Reach) bool { return reach.Complete && !reach.DrawsVary }

// warn prints what must be seen without -v too, unless simrun will tell it.
func (s *session) warn(text string) {
	if s.events.Listening() {
		s.note(text)
	} else {
		fmt.Fprintf(os.Stderr, "racelab: warning: %s: %s\n", s.runner.Identity().Test, text)
	}
}

// passOverShard deals with a shard that has none of the runs. Other shards make
// those, so it is no failure, but neither is it a pass. The test goes on, since
// a later simulation of it may have runs here.
func (s *session) passOverShard() {
	s.warn(report.EmptyShard(s.settings.Shard, s.settings.Runs, searcher.Batch))
	if s.isCheck {
		skipIfNothingRan(s.test)
	}
}

func skipIfNothingRan(tb testing.TB) {
	tb.Cleanup(func() {
		if child.RunsOf(tb.Name()) == 0 && !tb.Failed() && !tb.Skipped() {
			tb.Skip("racelab: no run was made")
		}
	})
}

func shardScope(shard protocol.Shard) []string {
	if shard == protocol.Unsharded {
		return nil
	}
	return []string{fmt.Sprintf("shard %d/%d", shard.Index, shard.Count)}
}
