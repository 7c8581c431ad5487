package triage

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// A test that always fails alone may rely on others that go test runs before it or beside it: its company.

const (
	// companySteps is what a try may take beyond the test's own steps.
	companySteps = 2_000_000
	// mostTrims bounds the tries that only make a company smaller.
	mostTrims = 48
	// mostSeeds are tried on a company that only changes the failure, since the test may have a race as well.
	mostSeeds = 12
)

// errHasCompany says that the runs now include the tests that this one relies on.
var errHasCompany = errors.New("the test passes in company")

// companySearch tries a test with various companies.
type companySearch struct {
	*Triage
	ctx      context.Context
	alone    *screening
	maxSteps int
	unsuited []string // those that cannot be simulated, or are too long
}

// seekCompany returns nil if the test's failure is its own.
func (t *Triage) seekCompany(ctx context.Context, s *screening) error {
	if t.hadCompany || s.last.Costly || s.last.AtLimit && mayBeLong(s.last) {
		return nil
	}
	t.test.Watch(Record)
	defer t.test.Watch(Ignore)
	c := companySearch{Triage: t, ctx: ctx, alone: s, maxSteps: s.last.Steps + companySteps}
	c.passes(nil)
	candidates := slices.Concat(t.test.Earlier(), t.test.Seen().LeftOut)
	switch company := c.find(candidates); {
	case company != nil:
		t.runner.Select(c.selection(company))
		return errHasCompany
	case ctx.Err() != nil && len(candidates) > 0:
		return runner.ErrLate
	case len(c.unsuited) == 0 || s.last.Failure.Kind == trace.Deadlock:
		return nil
	}
	// Only a real run can tell. It must not start what the user has left out.
	asked := t.test.Asked().Users
	filter, _ := protocol.NewFilter(asked.Run, asked.Skip) // simrun has checked them
	if t.runPlainly(ctx, slices.DeleteFunc(candidates, func(name string) bool { return !filter.Selects(name) })).Passed {
		return Unsuited{Why: report.NeedsUnsuited(c.unsuited)}
	}
	if ctx.Err() != nil {
		return runner.ErrLate
	}
	return nil
}

func (c *companySearch) selection(company []string) protocol.Selection {
	s := c.runner.Identity().Selection
	s.With = strings.Join(append(strings.Fields(s.With), company...), " ")
	return s
}

// passes also names the one in whose turn the run failed, if that was not the test itself.
func (c *companySearch) passes(company []string) (passed bool, culprit string) {
	for n := 0; n < mostSeeds && c.ctx.Err() == nil; n++ {
		result, err := c.runner.TrySeed(c.seed(c.alone.seeds[0], n), c.selection(company), c.maxSteps)
		culprit = c.test.Seen().Company
		isUnsuited := result.Unavailable || result.AtLimit || result.Costly
		switch {
		case isUnsuited && slices.Contains(company, culprit):
			c.unsuited = append(c.unsuited, culprit)
			return false, culprit
		case err != nil, isUnsuited, result.Discarded, result.Failure != nil && c.alone.causes[result.Failure.Cause] > 0:
			return false, culprit
		case result.Failure == nil:
			return true, ""
		}
	}
	return false, culprit
}

// find tries each candidate, the nearest first, and then all that can run.
func (c *companySearch) find(candidates []string) []string {
	for _, name := range slices.Backward(candidates) {
		if passed, _ := c.passes([]string{name}); passed {
			return []string{name}
		}
	}
	rest := slices.DeleteFunc(slices.Clone(candidates), func(name string) bool { return slices.Contains(c.unsuited, name) })
	for len(rest) > 1 {
		passed, culprit := c.passes(rest)
		if passed {
			return c.trim(rest)
		}
		i := slices.Index(rest, culprit)
		if i < 0 {
			break
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return nil
}

// trim drops ever smaller stretches that the test can do without. It works backwards, since the others have needs too.
func (c *companySearch) trim(company []string) []string {
	tries := 0
	for size := len(company) / 2; size > 0; size /= 2 {
		for end := len(company); end > 0 && tries < mostTrims; end, tries = end-size, tries+1 {
			fewer := slices.Concat(company[:max(end-size, 0)], company[end:])
			if passed, _ := c.passes(fewer); passed {
				company = fewer
			}
		}
	}
	return company
}
