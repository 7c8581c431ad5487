package driver

import (
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/explore/triage"
	"github.com/racelab/racelab/internal/model/protocol"
)

// unit decides which subtests an adopted test's run includes, and watches them.
// A run's goroutines use it only inside Enter.
type unit struct {
	name, top string
	selection func() protocol.Selection // of the run that is about to begin
	watch     triage.Watch

	// What follows from the last run's selection.
	selected protocol.Selection
	company  []string
	filter   protocol.Filter
	passes   map[string]bool // the filter, by subtest

	// The run in progress.
	seen         triage.Sighting
	draws, walks uint64 // before it
	isApart      bool   // see runApart
	hasEnded     bool
}

// runningUnit returns nil unless the run is an adopted test's.
func runningUnit() *unit {
	if running == nil {
		return nil
	}
	return running.unit
}

func (u *unit) beginRun() error {
	u.seen, u.isApart, u.hasEnded = triage.Sighting{}, false, false
	u.draws, u.walks = luckSoFar()
	s := u.selection()
	if u.passes != nil && s == u.selected {
		return nil
	}
	filter, err := protocol.NewFilter(s.Run, s.Skip)
	if err == nil {
		u.selected, u.company, u.filter, u.passes = s, strings.Fields(s.With), filter, map[string]bool{}
	}
	return err
}

// Admits says whether a subtest is to run.
func (hooks) Admits(parent, subtest string) bool {
	rt.Enter()
	u := runningUnit()
	admitted := u == nil || u.admits(parent, subtest)
	ends := u != nil && u.seen.Divides
	rt.Leave()
	if ends {
		skipRun("")
	}
	return admitted
}

func (u *unit) admits(parent, subtest string) bool {
	if protocol.Within(u.name, subtest) {
		u.seen.Reached, u.seen.Company = u.seen.Reached || subtest == u.name, ""
		return true
	}
	if i := slices.IndexFunc(u.company, func(other string) bool { return protocol.Within(subtest, other) }); i >= 0 {
		u.seen.Company = u.company[i]
		return true
	}
	if protocol.Within(parent, u.name) && u.selects(subtest) {
		return u.comesTo(protocol.Subtest{Name: subtest})
	}
	if u.watch == triage.Record {
		u.seen.LeftOut = append(u.seen.LeftOut, subtest)
	}
	return false
}

func (u *unit) selects(subtest string) bool {
	passes, known := u.passes[subtest]
	if !known {
		passes = u.filter.Selects(subtest)
		u.passes[subtest] = passes
	}
	return passes
}

// comesTo notes one of the unit's own subtests, and says whether it is to run.
func (u *unit) comesTo(s protocol.Subtest) bool {
	u.seen.Divides = u.watch == triage.Probe
	if u.watch != triage.Ignore {
		u.seen.Subtests = append(u.seen.Subtests, s)
	}
	return u.watch == triage.Ignore || u.watch == triage.Record
}

// Parallel notes that the unit does not run alone under go test.
func (hooks) Parallel(name string) {
	rt.Enter()
	if u := runningUnit(); u != nil && name == u.name {
		u.seen.Parallel = true
	}
	rt.Leave()
}

func (u *unit) isEndedBySkipOf(subtest string) bool {
	if i := slices.IndexFunc(u.seen.Subtests, func(s protocol.Subtest) bool { return s.Name == subtest }); i >= 0 {
		u.seen.Subtests[i].Skipped = true
	}
	return subtest == "" && !u.isApart || subtest == u.name
}

func noteUnanswered(address string) {
	if u := runningUnit(); u != nil && u.seen.Unanswered == "" {
		u.seen.Unanswered = address
	}
}

// Follow implements triage.Test.
func (u *unit) Follow(selection func() protocol.Selection) { u.selection = selection }

// Watch implements triage.Test.
func (u *unit) Watch(how triage.Watch) { u.watch = how }

// Seen implements triage.Test.
func (u *unit) Seen() triage.Sighting {
	seen := u.seen
	draws, walks := luckSoFar()
	if walks > u.walks {
		seen.Luck |= protocol.MapOrder
	}
	if draws-u.draws > walks-u.walks {
		seen.Luck |= protocol.RandomNumbers
	}
	return seen
}
