package triage

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/protocol"
)

// Watch is what a run does on coming to a subtest of its unit.
type Watch uint8

const (
	Ignore Watch = iota // it runs it
	Record              // it runs it and notes it, and notes the subtests that it leaves out
	Survey              // it only notes it
	Probe               // it ends
)

// Sighting is what a run showed of its test.
type Sighting struct {
	Subtests []protocol.Subtest
	LeftOut  []string
	Divides  bool // Probe ended it
	IsSuite  bool // of Ginkgo

	Reached    bool   // the unit began
	Company    string // the one of Selection.With that began last, unless the unit has since
	Parallel   bool
	Unanswered string // the first address at which it found no server
	Luck       protocol.Luck
}

const (
	// A test stays whole only if it ends within wholeSteps, and has had no choice.
	wholeSteps = 200_000
	// wholeRuns give its map orders and random numbers a chance to fail a subtest, which should then have the report.
	wholeRuns = 8
)

// ErrDivided ends the exploration of a test whose subtests are to have their own.
var ErrDivided = errors.New("its subtests are explored one by one")

// probe is a first run that came to no subtest.
type probe struct {
	result sched.Result
	took   time.Duration
}

// Divide returns ErrDivided if the test has subtests that are better explored apart.
// That is certain if they have seed files. tell hears of them at once, since the run that decides may outlast the process.
func (t *Triage) Divide(base uint64, haveSeeds bool, tell func(protocol.Event)) error {
	defer t.test.Watch(Ignore)
	t.test.Watch(Probe)
	began := time.Now()
	first, err := t.run(&screening{}, t.seed(base, 0))
	if err != nil || !t.seen.Divides {
		t.probed = &probe{first, time.Since(began)}
		return err
	}
	subtests, isSuite := t.survey(base)
	if len(subtests) > 0 {
		tell(protocol.Event{Type: protocol.Divided, Subtests: subtests})
	}
	switch {
	case (isSuite || haveSeeds) && len(subtests) > 0:
		return ErrDivided
	case isSuite:
		return Unsuited{Why: "none of its specs is selected", Itself: true}
	case !t.isSimple(base) && len(subtests) > 0:
		return ErrDivided
	}
	tell(protocol.Event{Type: protocol.Undivided, Subtests: t.test.Seen().Subtests})
	return nil
}

// survey names the subtests, without running them. It returns none if the test needs them to run, or names them anew each time.
func (t *Triage) survey(base uint64) (subtests []protocol.Subtest, isSuite bool) {
	t.test.Watch(Survey)
	for n := range minScreenRuns {
		result, err := t.runner.TrySeed(t.seed(base, n), t.runner.Identity().Selection, firstSteps)
		seen := t.test.Seen()
		if err != nil || result.Failure != nil || n > 0 && !slices.Equal(sortedByName(subtests), sortedByName(seen.Subtests)) {
			return nil, false
		}
		subtests, isSuite = seen.Subtests, seen.IsSuite
	}
	return subtests, isSuite
}

func sortedByName(subtests []protocol.Subtest) []protocol.Subtest {
	return slices.SortedFunc(slices.Values(subtests), func(a, b protocol.Subtest) int { return strings.Compare(a.Name, b.Name) })
}

// isSimple reports whether the test is short, passes and has one schedule, as most tables of cases do.
func (t *Triage) isSimple(base uint64) bool {
	t.test.Watch(Record)
	for n := range wholeRuns {
		result, err := t.runner.TrySeed(t.seed(base, n), t.runner.Identity().Selection, wholeSteps)
		if err != nil || result.Failure != nil || result.HadChoice || t.runner.Isolated() {
			return false
		}
		if t.test.Seen().Luck == 0 {
			break
		}
	}
	return true
}
