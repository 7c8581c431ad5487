package child

import (
	"strings"
	"sync"
	"testing"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
)

// The journal holds the results of the simulations in tests that are still
// running. A child is given them, so that it need not explore them again.

// maxResults bounds the journal of a test that calls Replay in a loop. A child repeats the later calls.
const maxResults = 4096

// Result is what one of a test's simulations returned.
type Result struct {
	Test   string
	Call   int
	Report protocol.Report
}

var journal = struct {
	sync.Mutex
	calls   map[testing.TB]int
	results map[string][]Result // by test
}{calls: map[testing.TB]int{}, results: map[string][]Result{}}

// NextCall numbers a test's simulations, from 0.
func NextCall(tb testing.TB) int {
	journal.Lock()
	defer journal.Unlock()
	call := journal.calls[tb]
	journal.calls[tb]++
	if call == 0 {
		tb.Cleanup(func() {
			journal.Lock()
			defer journal.Unlock()
			delete(journal.calls, tb)
			delete(journal.results, tb.Name())
		})
	}
	return call
}

// Remember keeps a simulation's result, less its bulk, for the children of later ones.
func Remember(id protocol.Identity, r protocol.Report) {
	if id.Call >= maxResults {
		return
	}
	if r.Outcome != nil {
		brief := *r.Outcome
		brief.Trace = nil
		if brief.Failure == nil {
			brief.Script = choice.Script{}
		}
		r.Outcome = &brief
	}
	journal.Lock()
	defer journal.Unlock()
	journal.results[id.Test] = append(journal.results[id.Test], Result{Test: id.Test, Call: id.Call, Report: r})
}

// resultsBefore returns the results of the test's own earlier simulations, and of its parents'.
func resultsBefore(id protocol.Identity) (earlier []Result) {
	journal.Lock()
	defer journal.Unlock()
	for test, results := range journal.results {
		if test == id.Test || strings.HasPrefix(id.Test, test+"/") {
			earlier = append(earlier, results...)
		}
	}
	return earlier
}

// Recall returns what the parent's call of the same simulation returned.
func (j *Job) Recall(id protocol.Identity) (protocol.Report, bool) {
	for _, r := range j.Earlier {
		if r.Test == id.Test && r.Call == id.Call {
			return r.Report, true
		}
	}
	return protocol.Report{}, false
}

// RunsOf returns how many runs a test's simulations have made so far.
func RunsOf(test string) (runs int) {
	journal.Lock()
	defer journal.Unlock()
	for _, r := range journal.results[test] {
		runs += r.Report.Runs
	}
	return runs
}
