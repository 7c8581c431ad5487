package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/simrun/baseline"
)

type status string

const (
	statusPassed       status = "passed"
	statusFailed       status = "failed"
	statusKnown        status = "known" // it failed, in ways that the baseline lists
	statusSkipped      status = "skipped"
	statusInconclusive status = "inconclusive"
	statusError        status = "error"
	statusInterrupted  status = "interrupted"
)

var statusLabels = map[status]string{
	statusPassed: "ok", statusFailed: "FAIL", statusSkipped: "skip", statusError: "ERROR", statusInterrupted: "stop",
	statusInconclusive: "doubt", statusKnown: "known",
}

// results is what run --json writes. docs/simrun.md describes it, so fields only get added.
type results struct {
	Shard       string        `json:"shard,omitempty"`
	Interrupted bool          `json:"interrupted"`
	Seconds     float64       `json:"seconds"`
	Tests       []*testResult `json:"tests"`
	Stale       []string      `json:"staleBaseline,omitempty"`

	notStarted int
}

type testName struct {
	Package string `json:"package"`
	Test    string `json:"test"`
}

type testResult struct {
	testName
	Status      status         `json:"status"`
	Reason      string         `json:"reason,omitempty"`
	SkipsItself bool           `json:"skipsItself,omitempty"`
	Thin        bool           `json:"thin,omitempty"`
	TooFewRuns  bool           `json:"tooFewRuns,omitempty"`
	Subtests    int            `json:"subtests,omitempty"`
	PartOf      string         `json:"partOf,omitempty"`
	Seconds     float64        `json:"seconds"`
	Runs        int            `json:"runs"`
	RaceRuns    int            `json:"raceRuns,omitempty"`
	Distinct    int            `json:"distinct"`
	Coverage    int            `json:"coverage,omitempty"`
	Discarded   int            `json:"discarded"`
	Exhausted   bool           `json:"exhausted,omitempty"`
	Bases       []string       `json:"bases,omitempty"`
	Scope       []string       `json:"scope,omitempty"`
	Off         []string       `json:"off,omitempty"`
	Notes       []string       `json:"notes,omitempty"`
	Conditions  map[string]int `json:"conditions,omitempty"`
	Failures    []failure      `json:"failures,omitempty"`

	stats          protocol.Stats
	isLate         bool // --time ran out
	isSuspect      bool // and a run had failed by then, so no other search may call it a pass
	failedSubtests int
	hasCrashed     bool // it failed outside any run
	isEmpty        bool // its simulations came to their end with no run to make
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

	Hits    int  `json:"hits"`
	HitsIn  int  `json:"hitsIn"`
	Steered bool `json:"steered,omitempty"`

	Steps      []report.Step `json:"steps,omitempty"`
	ShrunkSeed string        `json:"shrunkSeed,omitempty"`

	Needs        string `json:"needs,omitempty"`
	MatchesAim   *bool  `json:"matchesAim,omitempty"`
	Rank         int    `json:"rank,omitempty"`
	Inconclusive string `json:"inconclusive,omitempty"`

	Known bool `json:"known,omitempty"`

	entry   baseline.Entry
	places  []place
	rarity  int
	apart   protocol.Needs
	adopted bool
}

// longestSeedText keeps an unshrunk cluster's seed out of the results. Its file has it.
const longestSeedText = 64 << 10

func newFailure(o *protocol.Outcome) failure {
	seedText := seedfile.Text(o)
	if len(seedText) > longestSeedText {
		seedText = ""
	}
	needs := report.NeedsOf(o)
	return failure{
		Needs: needs.String(), rarity: needs.Rarity(), Inconclusive: o.Inconclusive, adopted: o.Adopted,
		Kind: o.Failure.Kind, Message: o.Failure.Message, Cause: o.Failure.Cause,
		Seed: o.Seed, SeedFile: o.SeedFile, Hash: o.Hash, Run: o.Run,
		Preemptions: o.Script.Preemptions(), Faults: o.Script.Faults(), Report: report.Failure(o),
		Steps: report.Steps(o), ShrunkSeed: seedText,
		Hits: o.Steered.Failed, HitsIn: o.Steered.Runs, Steered: o.Steered.Runs > 0, apart: o.Needs,
	}
}

func (f failure) hasCauseOf(other failure) bool {
	return f.Cause == other.Cause && !f.apart.DifferFrom(other.apart)
}

// countHits gives each failure that the search itself could have the number of runs that ended as it did.
func (r *testResult) countHits() {
	for i := range r.Failures {
		if f := &r.Failures[i]; !f.Steered {
			f.Hits, f.HitsIn = r.stats.Endings[f.Cause], r.Runs
		}
	}
}

func (f failure) frequency() string {
	text := fmt.Sprintf("%s of %s ended in %s", report.Number(f.Hits), report.Count(f.HitsIn, "run"), f.Cause)
	if f.Steered {
		text += ", steering away from the causes before"
	}
	if len(f.apart) > 0 && f.SeedFile != "" {
		text += fmt.Sprintf("; %s turns on %s", filepath.Base(f.SeedFile), strings.Join(f.apart, ", "))
	}
	return report.Line(text)
}

func (f failure) label() string {
	if f.Inconclusive != "" {
		return "INCONCLUSIVE"
	}
	if f.Known {
		return "KNOWN"
	}
	return "FAIL"
}

// account is the report, or its first line if the failure is known.
func (f failure) account() string {
	if line, _, _ := strings.Cut(f.Report, "\n"); f.Known {
		return line
	}
	return f.Report
}

func (r *testResult) label() string {
	switch {
	case r.TooFewRuns:
		return statusLabels[statusFailed]
	case r.Thin:
		return "thin"
	}
	return statusLabels[r.Status]
}

// judgeFailures lets a test's failures decide its status, if it has any.
func (r *testResult) judgeFailures() {
	switch {
	case slices.ContainsFunc(r.Failures, func(f failure) bool { return f.Inconclusive == "" }):
		r.Status = statusFailed
	case len(r.Failures) > 0 && r.Status != statusFailed:
		r.Status = statusInconclusive
	}
}

// isOpen reports whether another search of the test could show more.
func (r *testResult) isOpen() bool {
	return !r.stats.Settled && (r.Status == statusPassed || r.Status == statusFailed && len(r.Failures) > 0)
}

// add counts in a later search of the test. Its status stands, unless it came to no verdict.
func (r *testResult) add(later *testResult) {
	stats := sum(r.stats, later.stats)
	stats.Distinct = max(r.Distinct, later.Distinct) // the two may have tried the same schedules
	stats.Exhausted = r.Exhausted
	if stats.Features = max(r.Coverage, later.Coverage); later.Coverage <= r.Coverage {
		stats.LastGrowth = r.stats.LastGrowth
	}
	r.setStats(stats, time.Duration((r.Seconds+later.Seconds)*float64(time.Second)))
	r.Failures = append(r.Failures, later.Failures...)
	for _, note := range later.Notes {
		if !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
	switch {
	case later.Status == statusSkipped:
		r.Notes = append(r.Notes, "a later search of "+r.Test+" was given up: "+later.Reason)
	case later.hasCrashed:
		r.Status, r.Reason, r.hasCrashed = statusFailed, later.Reason, true
	case r.Status == statusPassed && (!later.isLate || later.isSuspect):
		r.Status, r.Reason = later.Status, later.Reason
	}
	r.judgeFailures()
}

// rank numbers the failures, the likeliest first. It returns that list if adopted tests have several.
func (r *results) rank() string {
	type entry struct {
		*failure
		test testName
	}
	var all []entry
	for _, t := range r.Tests {
		for i := range t.Failures {
			all = append(all, entry{&t.Failures[i], t.testName})
		}
	}
	slices.SortStableFunc(all, func(a, b entry) int {
		return cmp.Or(cmp.Compare(min(len(a.Inconclusive), 1), min(len(b.Inconclusive), 1)), cmp.Compare(a.rarity, b.rarity))
	})
	lines := []string{"failures, the likeliest first:"}
	for i, e := range all {
		e.Rank = i + 1
		if e.adopted && e.Inconclusive == "" && !e.Known {
			lines = append(lines, fmt.Sprintf("%4d  %s %s: %s; needs %s", e.Rank, e.test.Package, e.test.Test, e.Cause, e.Needs))
		}
	}
	if len(lines) <= 2 {
		return ""
	}
	return strings.Join(lines, "\n")
}

func (r *testResult) setStats(s protocol.Stats, took time.Duration) {
	r.stats, r.Coverage = s, s.Features
	r.Runs, r.Distinct, r.Discarded, r.Exhausted = s.Runs, s.Distinct, s.Discarded, s.Exhausted
	r.Conditions, r.Seconds = s.Conditions, took.Seconds()
	r.Bases, r.Scope, r.Off = s.Bases, s.Scope, s.Off
}

func (r *testResult) unreached() []string {
	var names []string
	for name, runs := range r.Conditions {
		if runs == 0 && !slices.Contains(r.stats.Chaos, name) { // the test's line names those
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (r *results) count(s status) int {
	return r.countIf(func(t *testResult) bool { return t.Status == s })
}

func (r *results) countIf(counts func(*testResult) bool) (n int) {
	for _, t := range r.Tests {
		if counts(t) {
			n++
		}
	}
	return n
}

func (r *results) tooFewRuns() int {
	return r.countIf(func(t *testResult) bool { return t.TooFewRuns })
}

func (r *results) summary() string {
	runs, planned := 0, len(r.Tests)+r.notStarted
	for _, t := range r.Tests {
		if t.PartOf == "" {
			runs += t.Runs
		}
	}
	var parts []string
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", what))
		}
	}
	thin := r.countIf(func(t *testResult) bool { return t.Thin })
	add(r.count(statusFailed), string(statusFailed))
	add(r.count(statusKnown), "known to fail")
	add(r.count(statusPassed)-thin, string(statusPassed))
	add(thin, fmt.Sprint("passed on under ", thinRuns, " runs"))
	for _, s := range []status{statusInconclusive, statusSkipped, statusInterrupted} {
		add(r.count(s), string(s))
	}
	add(r.tooFewRuns(), "below --min-runs")
	add(r.count(statusError), "with errors")
	add(planned-len(r.Tests), "not started")
	return fmt.Sprintf("%s: %s; %s in %.1fs", report.Count(planned, "test"), strings.Join(parts, ", "), report.Count(runs, "run"), r.Seconds)
}
