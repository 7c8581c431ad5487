package main

import (
	"fmt"
	"slices"

	"github.com/racelab/racelab/internal/present/report"
)

// test is part of what simrun run --json says of one.
type test struct {
	SkipsItself    bool
	Status, Reason string
	Runs, Subtests int
	Failures       []struct{}
}

type tally struct {
	passed, failed, ownSkips, skipped, inconclusive int
	runs                                            []int // of each unit
}

func (sum *tally) add(tests []test) {
	for _, t := range tests {
		if t.Subtests > 0 && len(t.Failures) == 0 { // they stand for it
			continue
		}
		sum.runs = append(sum.runs, t.Runs)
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
	runs, median := slices.Sorted(slices.Values(sum.runs)), 0
	if len(runs) > 0 {
		median = runs[len(runs)/2]
	}
	return fmt.Sprintf("| %s | %d | %d | %d | %d | %d | %d | %s |",
		name, len(runs), sum.passed, sum.failed, sum.ownSkips, sum.skipped, sum.inconclusive, report.Number(median))
}
