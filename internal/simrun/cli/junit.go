package cli

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/racelab/racelab/internal/present/report"
)

type junitCounts struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped int         `xml:"skipped,attr"` // which the schema does not allow in the root
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func (r *results) seconds() (sum float64) {
	for _, t := range r.Tests {
		sum += t.Seconds
	}
	return sum
}

func (r *results) byPackage() (all []*results) {
	for i, t := range r.Tests {
		if i == 0 || t.Package != r.Tests[i-1].Package {
			all = append(all, new(results))
		}
		last := all[len(all)-1]
		last.Tests = append(last.Tests, t)
	}
	return all
}

func (r *results) junitCounts() junitCounts {
	return junitCounts{
		Tests: len(r.Tests), Failures: r.countIf(func(t *testResult) bool { return t.Status == statusFailed || t.TooFewRuns }),
		Errors: r.count(statusError), Time: fmt.Sprintf("%.3f", r.seconds()),
	}
}

// writeJUnit writes a suite per package. Most readers show one failure per
// case, so a test's reports share one.
func (r *results) writeJUnit(w io.Writer) error {
	var suites []junitSuite
	for _, tests := range r.byPackage() {
		suite := junitSuite{Name: tests.Tests[0].Package, junitCounts: tests.junitCounts()}
		suite.Skipped = tests.countIf(func(t *testResult) bool { return t.action(false) == "skip" })
		for _, t := range tests.Tests {
			suite.Cases = append(suite.Cases, t.junitCase())
		}
		suites = append(suites, suite)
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
	switch {
	case r.Status == statusError:
		c.Error = problem
	case r.action(false) == "fail":
		c.Failure = problem
	case r.Status == statusInterrupted:
		c.Skipped = &junitProblem{Message: "interrupted after " + report.Count(r.Runs, "run")}
	case r.Status != statusPassed:
		problem.Type, c.Skipped = "", problem
	case r.Thin:
		c.Output = r.account()
	}
	return c
}
