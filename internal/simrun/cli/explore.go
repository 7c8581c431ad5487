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
)

const (
	giveMoreTime = "give it more, or choose fewer tests with --run"
	outOfTime    = "--time ran out before its verdict; " + giveMoreTime
	unconfirmed  = "a run failed, but --time ran out before that was confirmed; " + giveMoreTime + "\n"
)

// explore runs one test in a process of its own, so that a crash costs no other test its turn.
func (c *campaign) explore(ctx context.Context, o *runOptions, t turn) *testResult {
	r := &testResult{testName: testName{t.binary.ImportPath, t.test}, Status: statusPassed}
	if c.isLate() {
		r.Status, r.Reason, r.isLate = statusInconclusive, outOfTime, true
		return r
	}
	call := t.call(o.settings, protocol.ModeAll, o.env(t.simulation, t.share)...)
	if c.isBounded() && !t.own {
		shrunk, confirmed, killed := c.deadlines(t)
		call.Env = append(call.Env, fmt.Sprint(protocol.EnvDeadline, "=", shrunk.UnixNano(), " ", confirmed.UnixNano()))
		call.KillAt = killed
	}
	meter := newMeter(c.stderr)
	var finished, current protocol.Stats
	start, ended, gaveUp, suspect := time.Now(), false, false, ""
	exit, err := t.binary.Run(ctx, call, func(e protocol.Event) {
		c.printing.Lock()
		defer c.printing.Unlock()
		switch e.Type {
		case protocol.Progress:
			current = *e.Stats
			meter.show(t.place + " " + t.test + ": " + describeStats(sum(finished, current), len(r.Failures)))
		case protocol.End:
			finished, current, ended = sum(finished, *e.Stats), protocol.Stats{}, true
		case protocol.Suspect:
			suspect = e.Text
		case protocol.Late:
			gaveUp = true
		case protocol.Found:
			if f := newFailure(localise(e.Outcome)); !slices.ContainsFunc(t.known, f.hasCauseOf) {
				if o.symptom != nil {
					f.MatchesAim = new(o.symptom.Matches(e.Outcome.Failure))
					f.Report += "\naim:      " + aimVerdicts[*f.MatchesAim]
				}
				r.Failures = append(r.Failures, f)
				meter.clear()
				c.print("--- %s: %s\n%s", f.label(), e.Test, indent(f.Report))
			}
		case protocol.Noted:
			r.Notes = append(r.Notes, e.Notes...)
		case protocol.Skipped:
			r.Status, r.Reason = statusSkipped, e.Text
		case protocol.Misuse:
			r.Status, r.Reason = statusError, e.Text
		}
	})
	c.printing.Lock()
	meter.clear()
	c.printing.Unlock()
	r.setStats(sum(finished, current), time.Since(start))
	if c.options.Adopt && !t.own && ended && err == nil && ctx.Err() == nil && r.Status == statusPassed && r.Runs > 0 &&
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
		r.Status, r.Reason = statusFailed, cmp.Or(exit.Output, "the test failed outside its simulation")
	case exit.Skipped && !ended:
		r.Status, r.Reason = statusSkipped, strings.TrimSpace(exit.Output)
	case r.Runs == 0:
		r.Status, r.Reason, r.isEmpty = statusSkipped, "no run was made", ended
	}
	r.judgeFailures()
	return r
}

// tell prints a test's line.
func (a *app) tell(sim simulation, r *testResult) {
	line := fmt.Sprintf("%-5s %s", statusLabels[r.Status], sim)
	if r.Runs > 0 && r.Status != statusSkipped {
		line += ": " + describeStats(r.stats, len(r.Failures)) + report.Bases(r.stats.Coverage) + report.Covered(r.stats)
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
