package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
)

// A unit is what gets a search of its own: a simulation test, or an adopted test, subtest or spec.
// One that has been divided is explored after its subtests, with those that passed running together.
type unit struct {
	simulation
	company string // see protocol.Selection.With
	isKnown bool   // whether it divides
	isSpec  bool

	parent      *unit
	subtests    []*unit
	waiting     int // subtests that have yet to have a first search
	hasReleased bool
	notes       []string           // from when it was divided
	whole       []protocol.Subtest // the subtests that its own search stands for

	result  *testResult   // of its own searches; nil before the first
	leftOut string        // the pattern of the subtests that the last of them did without
	allowed time.Duration // its latest limit in a quick look
}

func (u *unit) isAdopted(o *runOptions) bool { return o.Adopt && !u.own }

// divide gives u its subtests, and returns them.
func (u *unit) divide(subtests []protocol.Subtest) []*unit {
	for _, s := range subtests {
		sub := &unit{simulation: u.simulation, company: strings.TrimSpace(u.company + " " + s.With), isKnown: s.IsSpec, isSpec: s.IsSpec, parent: u}
		sub.test = s.Name
		// A sibling whose name has a slash looks like a subtest.
		if u.parent == nil || !slices.ContainsFunc(u.parent.subtests, func(other *unit) bool { return other.test == s.Name }) {
			u.subtests = append(u.subtests, sub)
		}
	}
	u.isKnown, u.waiting = true, len(u.subtests)
	if u.waiting == 0 {
		return []*unit{u}
	}
	return u.subtests
}

// release is called after a search of u. It returns the parent, if that has waited only for this one.
func (u *unit) release() []*unit {
	p := u.parent
	if p == nil || u.hasReleased {
		return nil
	}
	u.hasReleased = true
	switch p.waiting--; {
	case p.waiting > 0:
		return nil
	case u.isSpec: // Ginkgo promises its specs no order
		return p.release()
	}
	return []*unit{p}
}

// unfit returns the subtests, at any depth, that would only fail or hold up a search of them all.
func (u *unit) unfit() (names []string) {
	for _, sub := range u.subtests {
		if r := sub.result; r == nil || r.Status != statusPassed && !r.SkipsItself {
			names = append(names, sub.test)
		} else {
			names = append(names, sub.unfit()...)
		}
	}
	return names
}

// needsOwnSearch is false for a parent whose subtests' searches have covered all that runs side by side.
func (u *unit) needsOwnSearch() bool {
	return len(u.subtests) == 0 || slices.ContainsFunc(u.subtests, func(sub *unit) bool {
		return sub.result != nil && (sub.result.stats.Parallel || sub.result.Reason == report.NotStarted)
	})
}

// request returns what the binary has to know of u's next search.
func (u *unit) request(o *runOptions) protocol.Unit {
	// A pattern that does not reach below the unit has nothing to say to it.
	below := func(pattern string) string {
		if strings.Count(pattern, "/") > strings.Count(u.test, "/") {
			return pattern
		}
		return ""
	}
	u.leftOut = protocol.RunPattern(u.unfit()...)
	return protocol.Unit{
		Selection: protocol.Selection{Run: below(o.pattern), Skip: protocol.AnyOf(below(o.skip), u.leftOut), With: u.company},
		Users:     protocol.Selection{Run: o.pattern, Skip: o.skip},
		Divide:    !u.isKnown,
	}
}

func unitVariable(request protocol.Unit) string {
	text, _ := json.Marshal(request) // it is plain data
	return protocol.EnvUnit + "=" + string(text)
}

// sumUp makes a parent's result stand for its subtests too, as under go test.
func (u *unit) sumUp() {
	if u.result == nil {
		u.result = &testResult{testName: u.name(), Status: statusPassed}
	}
	r, counts := u.result, map[status]int{}
	for _, sub := range u.subtests {
		if sub.result == nil {
			counts[statusInterrupted]++
		} else {
			counts[sub.result.Status]++
		}
	}
	r.Subtests, r.Notes = len(u.subtests), append(u.notes, r.Notes...)
	if len(r.Failures) == 0 && !r.isSuspect && (r.isLate || r.Status == statusSkipped && !r.SkipsItself) && !u.needsOwnSearch() {
		r.Status, r.Reason, r.Scope = statusPassed, "", append(r.Scope, "its subtests only one by one")
	}
	switch r.failedSubtests = counts[statusFailed]; {
	case r.Status == statusFailed:
	case r.failedSubtests > 0:
		r.Status, r.Reason = statusFailed, report.Count(counts[statusFailed], "subtest")+" failed"
	case r.Status == statusPassed && counts[statusInterrupted] > 0:
		r.Status = statusInterrupted
	case r.Status != statusPassed || counts[statusPassed]+counts[statusKnown] > 0 || r.Runs > 0 && u.needsOwnSearch():
	case counts[statusSkipped] == len(u.subtests):
		r.Status, r.Reason, r.SkipsItself = statusSkipped, "all its subtests were skipped", len(u.unfit()) == 0
	default:
		r.Status, r.Reason = statusInconclusive, "none of its subtests has a verdict"
	}
}

// results returns u's, and then its subtests'. It also counts those that have none.
func (u *unit) results() (all []*testResult, notStarted int) {
	if u.result == nil {
		return nil, 1
	}
	all = append(all, u.result)
	for _, s := range u.whole {
		all = append(all, u.result.shareOf(s))
	}
	for _, sub := range u.subtests {
		more, missing := sub.results()
		all, notStarted = append(all, more...), notStarted+missing
	}
	return all, notStarted
}

// shareOf returns the result of a subtest that had no search of its own.
func (r *testResult) shareOf(s protocol.Subtest) *testResult {
	share := &testResult{testName: testName{r.Package, s.Name}, Status: r.Status, Runs: r.Runs, Distinct: r.Distinct, PartOf: r.Test, Thin: r.Thin}
	failedHere := func(f failure) bool {
		subtest, _, named := strings.Cut(f.Message, ": ")
		return !named || !protocol.Within(subtest, r.Test) || protocol.Within(subtest, s.Name)
	}
	switch {
	case s.Skipped:
		share.Status, share.Reason, share.SkipsItself = statusSkipped, "the test skips itself", true
	case len(r.Failures) > 0 && !slices.ContainsFunc(r.Failures, failedHere):
		share.Status = statusPassed
	case r.Status != statusPassed:
		share.Reason = "see " + r.Test
	}
	return share
}
