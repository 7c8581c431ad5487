package cli

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

type status string

const (
	statusPassed      status = "passed"
	statusFailed      status = "failed"
	statusSkipped     status = "skipped"
	statusError       status = "error"
	statusInterrupted status = "interrupted"
)

var statusLabels = map[status]string{
	statusPassed: "ok", statusFailed: "FAIL", statusSkipped: "skip", statusError: "ERROR", statusInterrupted: "stop",
}

// results is what run --json writes. docs/simrun.md describes it, so fields only get added.
type results struct {
	Shard       string        `json:"shard,omitempty"`
	Interrupted bool          `json:"interrupted"`
	Seconds     float64       `json:"seconds"`
	Tests       []*testResult `json:"tests"`
}

type testName struct {
	Package string `json:"package"`
	Test    string `json:"test"`
}

type testResult struct {
	testName
	Status     status         `json:"status"`
	Reason     string         `json:"reason,omitempty"`
	Seconds    float64        `json:"seconds"`
	Runs       int            `json:"runs"`
	RaceRuns   int            `json:"raceRuns,omitempty"`
	Distinct   int            `json:"distinct"`
	Discarded  int            `json:"discarded"`
	Exhausted  bool           `json:"exhausted,omitempty"`
	Bases      []string       `json:"bases,omitempty"`
	Scope      []string       `json:"scope,omitempty"`
	Off        []string       `json:"off,omitempty"`
	Notes      []string       `json:"notes,omitempty"`
	Conditions map[string]int `json:"conditions,omitempty"`
	Failures   []failure      `json:"failures,omitempty"`

	isEmpty bool // its simulations came to their end with no run to make
}

type failure struct {
	Kind        trace.Kind `json:"kind"`
	Message     string     `json:"message"`
	Cause       string     `json:"cause"`
	Seed        string     `json:"seed,omitempty"`
	SeedFile    string     `json:"seedFile,omitempty"`
	Hash        string     `json:"hash,omitempty"`
	Run         int        `json:"run,omitempty"`
	Preemptions int        `json:"preemptions"`
	Faults      int        `json:"faults"`
	Report      string     `json:"report"`

	Steps      []report.Step `json:"steps,omitempty"`
	ShrunkSeed string        `json:"shrunkSeed,omitempty"`
}

// longestSeedText keeps an unshrunk cluster's seed out of the results. Its file has it.
const longestSeedText = 64 << 10

func newFailure(o *protocol.Outcome) failure {
	seedText := seedfile.Text(o)
	if len(seedText) > longestSeedText {
		seedText = ""
	}
	return failure{
		Kind: o.Failure.Kind, Message: o.Failure.Message, Cause: o.Failure.Cause,
		Seed: o.Seed, SeedFile: o.SeedFile, Hash: o.Hash, Run: o.Run,
		Preemptions: o.Script.Preemptions(), Faults: o.Script.Faults(), Report: report.Failure(o),
		Steps: report.Steps(o), ShrunkSeed: seedText,
	}
}

func (r *testResult) setStats(s protocol.Stats, took time.Duration) {
	r.Runs, r.Distinct, r.Discarded, r.Exhausted = s.Runs, s.Distinct, s.Discarded, s.Exhausted
	r.Conditions, r.Seconds = s.Conditions, took.Seconds()
	r.Bases, r.Scope, r.Off = s.Bases, s.Scope, s.Off
}

func (r *testResult) unreached() []string {
	var names []string
	for name, runs := range r.Conditions {
		if runs == 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (r *results) count(s status) int {
	n := 0
	for _, t := range r.Tests {
		if t.Status == s {
			n++
		}
	}
	return n
}

func (r *results) summary(planned int) string {
	runs := 0
	for _, t := range r.Tests {
		runs += t.Runs
	}
	var parts []string
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", what))
		}
	}
	for _, s := range []status{statusFailed, statusPassed, statusSkipped, statusInterrupted} {
		add(r.count(s), string(s))
	}
	add(r.count(statusError), "with errors")
	add(planned-len(r.Tests), "not started")
	return fmt.Sprintf("%s: %s; %s in %.1fs", report.Count(planned, "test"), strings.Join(parts, ", "), report.Count(runs, "run"), r.Seconds)
}

type junitCounts struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func (r *results) junitCounts() junitCounts {
	seconds := 0.0
	for _, t := range r.Tests {
		seconds += t.Seconds
	}
	return junitCounts{
		Tests: len(r.Tests), Failures: r.count(statusFailed), Errors: r.count(statusError),
		Skipped: r.count(statusSkipped) + r.count(statusInterrupted), Time: fmt.Sprintf("%.3f", seconds),
	}
}

// writeJUnit writes a suite per package. Most readers show one failure per
// case, so a test's reports share one.
func (r *results) writeJUnit(w io.Writer) error {
	var suites []junitSuite
	for rest := r.Tests; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Package == rest[0].Package {
			n++
		}
		suite := junitSuite{Name: rest[0].Package, junitCounts: (&results{Tests: rest[:n]}).junitCounts()}
		for _, t := range rest[:n] {
			suite.Cases = append(suite.Cases, t.junitCase())
		}
		suites, rest = append(suites, suite), rest[n:]
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}{junitCounts: r.junitCounts(), Suites: suites}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (r *testResult) junitCase() junitCase {
	c := junitCase{Class: r.Package, Name: r.Test, Time: fmt.Sprintf("%.3f", r.Seconds)}
	message, reports := r.Reason, []string{}
	problem := &junitProblem{}
	for _, f := range r.Failures {
		reports = append(reports, f.Report)
	}
	if len(r.Failures) > 0 {
		message, problem.Type = r.Failures[0].Report, string(r.Failures[0].Kind)
	}
	problem.Message, _, _ = strings.Cut(report.Text(strings.TrimSpace(message)), "\n")
	problem.Text = report.Text(strings.Join(append(reports, r.Reason), "\n\n"))
	switch r.Status {
	case statusFailed:
		c.Failure = problem
	case statusError:
		c.Error = problem
	case statusSkipped:
		c.Skipped = problem
	case statusInterrupted:
		c.Skipped = &junitProblem{Message: "interrupted after " + report.Count(r.Runs, "run")}
	}
	return c
}
