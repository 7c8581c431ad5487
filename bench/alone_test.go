package bench

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/racelab/racelab/bench/deep"
	"github.com/racelab/racelab/bench/internal/trial"
	"github.com/racelab/racelab/bench/zoo"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/search/corpus"
	"github.com/racelab/racelab/internal/search/strategy"
	"github.com/racelab/racelab/sim"
)

// These tables show what each part of the search is worth by itself.

// aloneRuns is where a strategy alone gives up. The mix needs fewer for every bug of the zoo.
const aloneRuns = 2_000

// TestStrategyTable hunts the zoo with the mix, and with each strategy alone.
func TestStrategyTable(t *testing.T) {
	bases := basesAsked(t)
	compareParts(t, protocol.EnvStrategy, strategy.Names[:], func(t *testing.T) (medians []trial.Hunt) {
		for _, bug := range zoo.All() {
			medians = append(medians, medianHunt(bases, func(base uint64) sim.Report {
				return explore(t, bug, false, sim.Base(base), sim.Runs(aloneRuns))
			}))
		}
		return medians
	})
}

// TestSignalTable hunts the deep bugs that were not set aside with all signals, with each alone, and with uniform random.
func TestSignalTable(t *testing.T) {
	bases := basesAsked(t)
	parts := append(slices.Sorted(maps.Keys(corpus.SignalNames)), strategy.Uniform)
	compareParts(t, protocol.EnvSignal, parts, func(t *testing.T) (medians []trial.Hunt) {
		for _, bug := range slices.DeleteFunc(deep.All(), func(b deep.Bug) bool { return b.SetAside }) {
			medians = append(medians, medianHunt(bases, func(base uint64) sim.Report {
				return exploreDeep(t, bug, false, base, deepRuns)
			}))
		}
		return medians
	})
}

// compareParts prints a row for the whole search, and one for each part that a variable leaves of it.
func compareParts(t *testing.T, variable string, parts []string, huntAll func(*testing.T) []trial.Hunt) {
	medians := map[string][]trial.Hunt{}
	for _, part := range append([]string{"all"}, parts...) {
		t.Run(part, func(t *testing.T) {
			switch part {
			case "all":
			case strategy.Uniform:
				t.Setenv(protocol.EnvStrategy, part)
			default:
				t.Setenv(variable, part)
			}
			medians[part] = huntAll(t)
		})
	}
	fmt.Println("| Part | Bugs found | Runs, as a geometric mean | Bugs on which no other part is as quick |")
	for _, part := range append([]string{"all"}, parts...) {
		found, leads := 0, 0
		for i, hunt := range medians[part] {
			if hunt.Found {
				found++
			}
			isAsQuick := func(other string) bool { return other != part && medians[other][i].Runs <= hunt.Runs }
			if hunt.Found && !slices.ContainsFunc(parts, isAsQuick) {
				leads++
			}
		}
		fmt.Printf("| %s | %d | %.1f | %d |\n", part, found, trial.MeanRuns(medians[part]), leads)
	}
}
