package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/explore/cutoff"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/simrun/testbin"
)

const (
	giveMoreTime = "give it more, or choose fewer tests with --run"
	outOfTime    = "--time ran out before its verdict; " + giveMoreTime
	unconfirmed  = "a run failed, but --time ran out before that was confirmed; " + giveMoreTime + "\n"
)

// explore searches a unit once. If that finds it divided, it returns what to explore instead.
func (c *campaign) explore(ctx context.Context, o *runOptions, t turn) (_ *testResult, next []*unit) {
	r := &testResult{testName: t.name(), Status: statusPassed}
	if c.isLate() {
		r.Status, r.Reason, r.isLate = statusInconclusive, outOfTime, true
		return r, nil
	}
	alive, kill := context.WithCancel(context.Background())
	defer kill()
	var impatience *time.Timer // kills it early
	bePatient := func() {
		if impatience != nil {
			impatience.Stop()
		}
	}
	defer bePatient()
	if t.limit > 0 && t.limit < c.left() {
		impatience = time.AfterFunc(t.limit, kill)
	}
	env := o.env(t.simulation, t.share)
	if c.isBounded() && !t.own {
		shrunk, confirmed, killed := c.deadlines(t)
		env = append(env, fmt.Sprint(protocol.EnvDeadline, "=", shrunk.UnixNano(), " ", confirmed.UnixNano()))
		defer time.AfterFunc(time.Until(killed), kill).Stop()
	}

	var subtests []protocol.Subtest
	meter := newMeter(c.stderr)
	var finished, current protocol.Stats
	start, ended, gaveUp, suspect := time.Now(), false, false, ""
	exit, err := c.start(ctx, o, t, env, alive.Done(), func(e protocol.Event) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		switch e.Type {
		case protocol.Progress:
			current = *e.Stats
			meter.show(t.place + " " + t.test + ": " + describeStats(sum(finished, current), len(r.Failures)))
		case protocol.End:
			finished, current, ended = sum(finished, *e.Stats), protocol.Stats{}, true
			t.company, t.isKnown = e.Stats.Company, true
		case protocol.Divided:
			if subtests = e.Subtests; c.isBounded() { // what follows only tells whether it can stay whole
				bePatient()
				impatience = time.AfterFunc(min(leastPatience, c.options.time/firstDivisor), kill)
			}
		case protocol.Undivided:
			subtests, t.whole, t.isKnown = nil, e.Subtests, true
			bePatient()
		case protocol.Suspect:
			suspect = e.Text
			bePatient()
		case protocol.Late:
			gaveUp = true
		case protocol.Found:
			t.isKnown = true
			if f := newFailure(localise(e.Outcome)); !slices.ContainsFunc(t.known, f.hasCauseOf) {
				if o.symptom != nil {
					f.MatchesAim = new(o.symptom.Matches(e.Outcome.Failure))
					f.Report += "\naim:      " + aimVerdicts[*f.MatchesAim]
				}
				o.identify(&f, t.binary, e.Outcome)
				r.Failures = append(r.Failures, f)
				meter.clear()
				c.print("--- %s: %s\n%s", f.label(), e.Test, indent(f.account()))
			}
		case protocol.Noted:
			r.Notes = append(r.Notes, e.Notes...)
		case protocol.Skipped:
			r.Status, r.Reason, r.SkipsItself = statusSkipped, e.Text, e.Itself
		case protocol.Misuse:
			r.Status, r.Reason = statusError, e.Text
		}
	})
	c.mutex.Lock()
	meter.clear()
	if subtests != nil {
		t.notes, next = r.Notes, t.divide(subtests)
	}
	c.mutex.Unlock()
	if next != nil {
		return nil, next
	}
	r.setStats(sum(finished, current), time.Since(start))
	if t.isAdopted(o) && (t.parent == nil || t.isSpec) && ended && err == nil && ctx.Err() == nil && r.Status == statusPassed && r.Runs > 0 &&
		!exit.Crashed && !exit.Late && len(exit.FailedTests)+len(r.Failures)+len(t.known) == 0 {
		exit = c.hearTestMain(ctx, t, r, exit, time.Since(start))
	}

	switch {
	case err != nil && ctx.Err() == nil:
		r.Status, r.Reason = statusError, err.Error()
	case r.Status != statusPassed:
	case ctx.Err() != nil || r.stats.Cut == cutoff.ErrSignal.Error():
		r.Status = statusInterrupted
	case exit.Late && ended:
	case exit.Late && suspect != "" && len(r.Failures)+len(t.known) == 0:
		r.Status, r.Reason, r.isLate, r.isSuspect = statusInconclusive, unconfirmed+suspect, true, true
	case exit.Late || gaveUp:
		r.Status, r.Reason, r.isLate = statusInconclusive, outOfTime, true
	case exit.Crashed || exit.Failed && len(r.Failures)+len(t.known) == 0:
		r.Status, r.Reason, r.hasCrashed = statusFailed, cmp.Or(exit.Output, "the test failed outside its simulation"), true
	case exit.Skipped && !ended:
		r.Status, r.Reason = statusSkipped, strings.TrimSpace(exit.Output)
	case r.Runs == 0:
		r.Status, r.Reason, r.isEmpty = statusSkipped, "no run was made", ended
	}
	r.judgeFailures()
	return r, nil
}

// start gives a simulation test a process of its own. Adopted tests share theirs, until one may have harmed it.
func (c *campaign) start(ctx context.Context, o *runOptions, t turn, env []string, kill <-chan struct{}, handle func(protocol.Event)) (testbin.Exit, error) {
	if !t.isAdopted(o) {
		call := t.call(o.settings, protocol.ModeAll, env...)
		call.Skip = o.skip
		return t.binary.Run(ctx, call, handle)
	}
	c.mutex.Lock()
	env = append(env, unitVariable(t.request(o)))
	c.mutex.Unlock()
	call := t.call(o.settings, protocol.ModeAll, env...)
	call.Kill = kill
	return c.hosts.Run(ctx, t.binary, call, protocol.Request{Test: t.test, Env: env}, handle)
}

// tell prints a test's line.
func (a *app) tell(sim simulation, r *testResult) {
	line := fmt.Sprintf("%-5s %s", r.label(), sim)
	if r.Runs > 0 && r.Status != statusSkipped {
		line += ": " + describeStats(r.stats, len(r.Failures)) + report.Bases(r.stats.Coverage) + report.Covered(r.stats)
	}
	if r.Subtests > 0 {
		line += " (" + report.Count(r.Subtests, "subtest") + ")"
	}
	for _, f := range r.Failures {
		if f.Hits > 0 {
			line += "\n" + indent(f.frequency())
		}
	}
	for _, note := range r.Notes {
		if !slices.Contains(a.told, note) {
			a.told = append(a.told, note)
			line += "\n" + indent("note: "+note)
		}
	}
	if unreached := r.unreached(); len(unreached) > 0 {
		line += "\n" + indent("never reached: "+strings.Join(unreached, "; "))
	}
	if r.Reason != "" {
		line += "\n" + indent(r.Reason)
	}
	a.print("%s", line)
}
