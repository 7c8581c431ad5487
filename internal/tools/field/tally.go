package main

import (
	"fmt"

	"github.com/racelab/racelab/internal/present/report"
)

// test is part of what simrun run --json says of one.
type test struct {
	PartOf         string
	SkipsItself    bool
	Status, Reason string
	Runs           int
}

type tally struct{ tests, passed, failed, ownSkips, skipped, inconclusive, runs int }

func (sum *tally) add(tests []test) {
	for _, t := range tests {
		sum.tests++
		if t.PartOf == "" {
			sum.runs += t.Runs
		}
		switch {
		case t.Status == "passed":
			sum.passed++
		case t.Status == "failed":
			sum.failed++
		case t.Status != "skipped":
			sum.inconclusive++
		case !t.SkipsItself:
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
