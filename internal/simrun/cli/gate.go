package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/present/source"
	"github.com/racelab/racelab/internal/simrun/baseline"
	"github.com/racelab/racelab/internal/simrun/testbin"
)

// This file decides which results stop a merge.

// thinRuns is the least that make a plain pass. Fewer seldom have a preemption in the right place.
const thinRuns = 10

func (o *runOptions) readBaseline() (err error) {
	if o.baselineFile == "" {
		return nil
	}
	o.baseline, err = baseline.Read(o.baselineFile)
	switch {
	case errors.Is(err, fs.ErrNotExist) && o.updateBaseline:
		o.baseline, err = baseline.New(), nil
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("there is no file %s; --update-baseline writes it", report.Quote(o.baselineFile))
	}
	return err
}

// identify finds a failure's lines in the source, and looks it up in the baseline.
func (o *runOptions) identify(f *failure, in *testbin.Binary, outcome *protocol.Outcome) {
	sources := source.NewReader(in.Dir)
	f.entry, f.places = baseline.EntryOf(in.ImportPath, outcome, sources), placesOf(outcome, sources)
	f.Known = f.Inconclusive == "" && o.baseline.Knows(f.entry)
}

// conclude gives a unit its last word, and prints its line.
func (c *campaign) conclude(u *unit) {
	r, o := u.result, c.options
	isNew := func(e baseline.Entry) bool { return !o.baseline.Knows(e) }
	if own := r.entries(); r.Status == statusFailed && r.failedSubtests == 0 && len(own) > 0 && !slices.ContainsFunc(own, isNew) {
		r.Status = statusKnown
	}
	hasNoMore := r.Exhausted || r.stats.Settled || r.stats.Saturated || r.stats.Choiceless
	if u.needsOwnSearch() && !hasNoMore {
		gotAll := r.Runs == o.runs || o.runs == 0 && !u.isAdopted(o) && o.time == 0 // the number is the user's own
		r.Thin = r.Status == statusPassed && r.Runs < thinRuns && !gotAll
		r.TooFewRuns = r.Runs < o.minRuns && (r.Status == statusPassed || r.isLate)
	}
	if r.TooFewRuns {
		r.Reason = strings.TrimSpace(fmt.Sprintf("%s\nit got %s, and --min-runs is %d", r.Reason, report.Count(r.Runs, "run"), o.minRuns))
	}
	if len(u.whole) > 0 {
		r.Subtests = len(u.whole)
	}
	r.countHits()
	c.tell(u.simulation, r)
}

// entries returns what a baseline would list for the test itself.
func (r *testResult) entries() (all []baseline.Entry) {
	for _, f := range r.Failures {
		if f.Inconclusive == "" {
			all = append(all, f.entry)
		}
	}
	if r.hasCrashed {
		all = append(all, baseline.Entry{Package: r.Package, Test: r.Test, Kind: baseline.Crash})
	}
	return all
}

// reviseBaseline names the entries that this search should have met and did not. If asked to, it writes the file anew.
func (a *app) reviseBaseline(o *runOptions, res *results) error {
	if o.baseline == nil || res.Interrupted {
		return nil
	}
	var found []baseline.Entry
	for _, r := range res.Tests {
		found = append(found, r.entries()...)
	}
	before := len(o.baseline.Entries)
	o.baseline.Entries = slices.DeleteFunc(o.baseline.Entries, func(e baseline.Entry) bool {
		isStale := !slices.ContainsFunc(found, e.Covers) && res.vouchesFor(e, o)
		if isStale {
			res.Stale = append(res.Stale, e.String())
		}
		return isStale
	})
	if !o.updateBaseline {
		if len(res.Stale) > 0 {
			a.print("%s lists what did not occur; if it is fixed, delete the line:\n%s", report.Quote(o.baselineFile), indent(strings.Join(res.Stale, "\n")))
		}
		return nil
	}
	for _, e := range found {
		if !o.baseline.Knows(e) {
			o.baseline.Entries = append(o.baseline.Entries, e)
		}
	}
	var text strings.Builder
	_ = o.baseline.Write(&text) // a Builder takes anything
	if err := replaceFile(o.baselineFile, text.String()); err != nil {
		return err
	}
	now := len(o.baseline.Entries)
	a.print("wrote %s: %s, %d added and %d removed", report.Quote(o.baselineFile), report.Count(now, "failure"), now-before+len(res.Stale), len(res.Stale))
	return nil
}

// vouchesFor reports whether an entry's test had a real search, or is gone.
func (r *results) vouchesFor(e baseline.Entry, o *runOptions) bool {
	var nearest *testResult
	hasPackage := false
	for _, t := range r.Tests {
		hasPackage = hasPackage || t.Package == e.Package
		if t.Package == e.Package && protocol.Within(e.Test, t.Test) && (nearest == nil || len(t.Test) > len(nearest.Test)) {
			nearest = t
		}
	}
	filter, _ := protocol.NewFilter(o.pattern, o.skip) // candidates has checked them
	if !hasPackage || o.shard != "" || !filter.Selects(e.Test) {
		return false
	}
	return nearest == nil || !nearest.Thin && !nearest.hasCrashed && slices.Contains([]status{statusPassed, statusFailed, statusKnown}, nearest.Status)
}

// replaceFile leaves the old file whole if it cannot write the new one.
func replaceFile(path, text string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	err := writeFile(draft, func(w io.Writer) error { _, err := io.WriteString(w, text); return err })
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}
