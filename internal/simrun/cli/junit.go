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
		Skipped: r.count(statusSkipped) + r.count(statusInconclusive) + r.count(statusInterrupted), Time: fmt.Sprintf("%.3f", seconds),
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
	case statusSkipped, statusInconclusive:
		c.Skipped = problem
	case statusInterrupted:
		c.Skipped = &junitProblem{Message: "interrupted after " + report.Count(r.Runs, "run")}
	}
	return c
}
