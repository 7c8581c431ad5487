package loop

import (
	"maps"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/corpus"
)

// CauseCrash is the cause of a run that ended its process.
const CauseCrash = "crash"

// Finding is a run that needs a closer look. It failed, or it passed but not in the same way twice.
type Finding struct {
	Number  int // its place in the exploration, from 1; 0 if it has none
	HasSeed bool
	Seed    uint64
	History []uint64 // the seeds that its process had run before

	MaxSteps int // see protocol.Identity; it holds if Number is not 0

	// Run always has a Result. It has a Script too, unless the seed stands for that.
	Run runner.Recording
}

// Failure returns how the run failed, or nil.
func (f Finding) Failure() *trace.Failure { return f.Run.Result.Failure }

// Tally is what came of a stretch. Workers send it as JSON.
type Tally struct {
	Runs, Discarded int
	Brief           bool `json:",omitempty"` // see Stretch
	Conditions      trace.Conditions
	Distinct        Sightings
	Findings        []Finding      // in the order of their runs
	Endings         map[string]int `json:",omitempty"` // see protocol.Stats
	Finds           []corpus.Entry `json:",omitempty"`
	Hashes          []protocol.SeedHash
	Features        trace.Features
	Remarks         []trace.Remark  `json:",omitempty"`
	Matched         []string        // patterns of PanicIn
	Deaths          []string        // how workers were killed in this stretch, if that did not recur
	Invariants      map[string]bool // whether a check of each has completed
	Took            time.Duration
}

func (t *Tally) endsInFailure() bool {
	return len(t.Findings) > 0 && t.Findings[len(t.Findings)-1].Run.Result.Failure != nil
}

// Totals adds up the counters of tallies. The zero value is ready for use.
type Totals struct {
	runs, discarded int
	conditions      trace.Conditions
	distinct        sketch
	endings         map[string]int
	matched         []string
	invariants      map[string]bool
}

// Add counts t in.
func (s *Totals) Add(t *Tally) {
	s.runs += t.Runs
	s.discarded += t.Discarded
	if s.conditions == nil {
		s.conditions, s.invariants, s.endings = trace.Conditions{}, map[string]bool{}, map[string]int{}
	}
	for cause, runs := range t.Endings {
		s.endings[cause] += runs
	}
	for name, checked := range t.Invariants {
		s.invariants[name] = s.invariants[name] || checked
	}
	s.conditions.Merge(t.Conditions)
	s.distinct.merge(t.Distinct)
	for _, pattern := range t.Matched {
		if !s.Matched(pattern) {
			s.matched = append(s.matched, pattern)
		}
	}
}

// Saturated reports whether there have been so many runs for each distinct schedule that others must be very rare.
func (s *Totals) Saturated() bool {
	const leastRuns, runsPerSchedule = 2000, 100
	return s.runs > leastRuns && s.runs > runsPerSchedule*s.distinct.count()
}

// Matched reports whether some run matched this pattern of PanicIn.
func (s *Totals) Matched(pattern string) bool { return slices.Contains(s.matched, pattern) }

// Condition returns what the runs made of a name.
func (s *Totals) Condition(name string) trace.Condition { return s.conditions[name] }

// Unchecked returns the invariants of which no run has completed a check.
func (s *Totals) Unchecked() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.invariants)), func(name string) bool { return s.invariants[name] })
}

// Stats returns the totals, together with a tally that has not been added yet.
func (s *Totals) Stats(open *Tally) protocol.Stats {
	stats := protocol.Stats{Runs: s.runs + open.Runs, Discarded: s.discarded + open.Discarded, Conditions: map[string]int{}}
	stats.Distinct = min(s.distinct.count()+len(open.Distinct.Hashes)<<s.distinct.level, stats.Runs)
	stats.Endings = maps.Clone(s.endings)
	stats.Estimated = s.distinct.level > 0
	all := trace.Conditions{}
	all.Merge(s.conditions)
	all.Merge(open.Conditions)
	for name, c := range all {
		stats.Conditions[name] = c.Runs
		if c.OfChaos {
			stats.Chaos = append(stats.Chaos, name)
		}
	}
	slices.Sort(stats.Chaos)
	return stats
}
