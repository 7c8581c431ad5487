package driver

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/triage"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// Ginkgo runs a whole suite in one test. Its flags choose the specs of a run,
// and a file that package adopt adds to the tests tells what became of them.

// spec is a spec, or a part of the suite such as BeforeSuite.
type spec = struct {
	Text, Ordered   string // Text is "" for such a part; Ordered names the outermost container of an ordered spec
	Failed, Skipped bool
	Message, File   string
	Line            int
}

// specName makes one word of a spec's text, as package testing does of a subtest's.
func specName(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || !unicode.IsPrint(r) {
			return '_'
		}
		return r
	}, text)
}

// focus returns the value of -ginkgo.focus for those of the units that may be specs of top, or "".
func focus(top string, units []string) string {
	var patterns []string
	for _, name := range units {
		if text, ok := strings.CutPrefix(name, top+"/"); ok && flag.Lookup("ginkgo.focus") != nil {
			patterns = append(patterns, " "+strings.ReplaceAll(regexp.QuoteMeta(text), "_", `[_\pZ\pC]`)+"$")
		}
	}
	return protocol.AnyOf(patterns...)
}

func setGinkgoFlag(name, value string) {
	if f := flag.Lookup("ginkgo." + name); f != nil && value != "" {
		_ = f.Value.Set(value) // each value suits its flag
	}
}

// fixSpecOrder replaces the seed that Ginkgo takes from the clock, unless the user gave one.
func fixSpecOrder() {
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == "ginkgo.seed" })
	if !given {
		setGinkgoFlag("seed", "1")
	}
}

// chooseSpecs changes variables that the end of the run puts back.
func (u *unit) chooseSpecs() {
	if u.name != u.top {
		setGinkgoFlag("focus", focus(u.top, append([]string{u.name}, u.company...)))
	} else if u.watch == triage.Probe || u.watch == triage.Survey {
		setGinkgoFlag("dry-run", "true")
	}
}

// Specs hears of a suite that has ended.
func (hooks) Specs(all []spec) {
	rt.Enter()
	var failed, skipped *spec
	if u := runningUnit(); u != nil {
		failed, skipped = u.review(all)
	}
	rt.Leave()
	switch {
	case failed != nil:
		sched.Current().FailAt(trace.Site{File: failed.File, Line: failed.Line}, failed.Message)
	case skipped != nil:
		skipRun(skipped.Message)
	}
}

// review returns the spec that fails the run, or else the one that discards it.
func (u *unit) review(all []spec) (failed, skipped *spec) {
	ordered := map[string][]string{}
	for _, s := range all {
		name := u.top + "/" + specName(s.Text)
		u.seen.Reached = u.seen.Reached || name == u.name
		switch {
		case s.Failed:
			s.Message = strings.TrimPrefix(s.Text+": ", ": ") + report.Condense(s.Message)
			return &s, nil
		case s.Skipped && name == u.name:
			skipped = &s
		case s.Skipped || s.Text == "" || u.name != u.top:
		case u.selects(name) && !slices.ContainsFunc(u.seen.Subtests, func(other protocol.Subtest) bool { return other.Name == name }):
			u.comesTo(protocol.Subtest{Name: name, With: strings.Join(ordered[s.Ordered], " "), IsSpec: true})
		}
		if s.Ordered != "" {
			ordered[s.Ordered] = append(ordered[s.Ordered], name)
		}
	}
	if u.watch == triage.Probe && u.name == u.top {
		u.seen.Divides, skipped = true, new(spec)
	}
	u.seen.IsSuite = true
	return nil, skipped
}
