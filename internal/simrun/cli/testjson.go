package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/present/report"
)

// testEvent is a line of go test -json; see go doc test2json.
type testEvent struct {
	Time    time.Time
	Action  string
	Package string
	Test    string  `json:",omitempty"`
	Elapsed float64 `json:",omitempty"`
	Output  string  `json:",omitempty"`
}

// action returns the nearest of go test's three verdicts.
func (r *testResult) action(strict bool) string {
	switch {
	case r.Status == statusFailed, r.Status == statusError, r.TooFewRuns, strict && r.Status == statusInconclusive:
		return "fail"
	case r.Status == statusPassed:
		return "pass"
	}
	return "skip"
}

// writeTestEvents writes the results as go test -json would.
func (r *results) writeTestEvents(w io.Writer, strict bool) (err error) {
	encoder := json.NewEncoder(w)
	emit := func(name testName, action string, elapsed float64, output string) {
		if err == nil {
			err = encoder.Encode(testEvent{time.Now(), action, name.Package, name.Test, elapsed, output})
		}
	}
	say := func(name testName, text string) {
		for line := range strings.Lines(report.Text(text) + "\n") {
			emit(name, "output", 0, line)
		}
	}
	for _, tests := range r.byPackage() {
		pkg, action, word := testName{Package: tests.Tests[0].Package}, "pass", "ok  "
		emit(pkg, "start", 0, "")
		var open []*testResult // a parent ends after its subtests
		closeUntil := func(next string) {
			for len(open) > 0 && !strings.HasPrefix(next, open[len(open)-1].Test+"/") {
				t := open[len(open)-1]
				open = open[:len(open)-1]
				say(t.testName, fmt.Sprintf("--- %s: %s (%.2fs)", strings.ToUpper(t.action(strict)), t.Test, t.Seconds))
				emit(t.testName, t.action(strict), t.Seconds, "")
			}
		}
		for _, t := range tests.Tests {
			closeUntil(t.Test)
			open = append(open, t)
			emit(t.testName, "run", 0, "")
			say(t.testName, "=== RUN   "+t.Test)
			say(t.testName, indent(t.account()))
			if t.action(strict) == "fail" {
				action, word = "fail", "FAIL"
			}
		}
		closeUntil("")
		say(pkg, fmt.Sprintf("%s\n%s\t%s\t%.3fs", strings.ToUpper(action), word, pkg.Package, tests.seconds()))
		emit(pkg, action, tests.seconds(), "")
	}
	return err
}

// account is all that there is to say of a test.
func (r *testResult) account() string {
	var parts []string
	for _, f := range r.Failures {
		parts = append(parts, f.account())
	}
	parts = append(parts, fmt.Sprintf("racelab: %s after %s", r.Status, report.Count(r.Runs, "run")))
	if r.Thin {
		parts = append(parts, "so few runs say little; give it more with --time or --runs")
	}
	for _, note := range r.Notes {
		parts = append(parts, "note: "+note)
	}
	return strings.TrimSpace(strings.Join(append(parts, r.Reason), "\n"))
}
