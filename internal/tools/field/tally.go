package main

import (
	"fmt"
	"strings"

	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// test is part of what simrun run --json says of one.
type test struct {
	Status, Reason string
	Runs           int
}

// unsuited reports whether it was racelab that skipped the test.
func (t test) unsuited() bool {
	for reason := report.NeedsRealWorld; reason <= report.WaitsForEarlierRun; reason++ {
		if opening, _, _ := strings.Cut(report.Skipped(reason, &trace.Failure{}), ":"); strings.HasPrefix(t.Reason, opening) {
			return true
		}
	}
	return false
}

type tally struct{ tests, passed, failed, ownSkips, skipped, inconclusive, runs int }

func (sum *tally) add(tests []test) {
	for _, t := range tests {
		sum.tests++
		sum.runs += t.Runs
		switch {
		case t.Status == "passed":
			sum.passed++
		case t.Status == "failed":
			sum.failed++
		case t.Status != "skipped":
			sum.inconclusive++
		case t.unsuited():
			sum.skipped++
		default:
			sum.ownSkips++
		}
	}
}

func (sum *tally) row(name string) string {
	return fmt.Sprintf("| %s | %d | %d | %d | %d | %d | %d | %s |",
		name, sum.tests, sum.passed, sum.failed, sum.ownSkips, sum.skipped, sum.inconclusive, report.Number(sum.runs))
}
