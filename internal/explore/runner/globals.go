package runner

import (
	"errors"
	"slices"

	"github.com/racelab/racelab/internal/engine/globals"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/searcher"
)

// This file performs runs with fresh globals.

// image is the world's holder's, from its first such run until Exclusively returns.
var image *globals.Image

func releaseImage() {
	if image != nil {
		image.Release()
		image = nil
	}
}

// TakeGlobals copies the program's variables, if runs are to have fresh ones and it has not yet.
func (r *Runner) TakeGlobals() (err error) {
	if !r.id.FreshGlobals {
		releaseImage() // a seed file's replay may have left one
	} else if image == nil {
		sched.ForgetTasks()
		image, err = globals.Take(r.config.Body, r.tests)
	}
	if image != nil && r.residents == nil {
		r.residents = report.ResidentNotes(image.Acting(), image.LeftOut)
	}
	r.config.Globals = image
	var restless *globals.Restless
	if errors.As(err, &restless) {
		return errors.New(report.NotAtRest(restless.Who, restless.IsTest))
	}
	return err
}

// KeepGlobals has the next run, which must be the last, leave the variables as the body sees them at its end.
func (r *Runner) KeepGlobals() { r.config.MayLast, r.config.KeepGlobals = true, true }

// Remarks returns what the runs so far have shown about the variables.
func (r *Runner) Remarks() []trace.Remark { return r.remarks }

// AddRemarks counts in more, which may be of runs in other processes. Of one kind, each variable gets one.
func (r *Runner) AddRemarks(more []trace.Remark) {
	for _, remark := range more {
		if !slices.ContainsFunc(r.remarks, func(known trace.Remark) bool { return known.Kind == remark.Kind && known.Variable == remark.Variable }) {
			r.remarks = append(r.remarks, remark)
		}
		r.isolated = r.isolated || remark.NeedsProcess()
	}
}

// ShareGlobals does without fresh globals from now on.
func (r *Runner) ShareGlobals() { r.id.FreshGlobals = false }

// perform does the run that r.config describes.
//
// A quick run is not trusted with a failure, or once it has shown that it was too
// quick: it is run again. Runs that cannot be are exact, unless they are
// the shrinker's, whose result is run again in any case.
func (r *Runner) perform(c *searcher.Candidate, recorded bool) (sched.Result, error) {
	if r.id.FreshGlobals != (r.config.Globals != nil) || r.config.Globals != image {
		if err := r.TakeGlobals(); err != nil {
			return sched.Result{}, err
		}
	}
	if r.isolated && image != nil {
		return r.performElsewhere(c, recorded)
	}
	r.done = nil
	r.config.MayBeQuick = !recorded && !r.repeating && (c.HasSeed || c.Repeats || r.shrinking)
	finds := image.Finds()
	races.PassOn()
	result := sched.Run(&r.config)
	races.Drop() // a failed run's cleanups may race with what was killed
	if image != nil {
		r.AddRemarks(image.Remarks())
	}
	if result.Lasting != nil {
		if r.AddRemarks([]trace.Remark{*result.Lasting}); !r.config.MayLast {
			return r.performElsewhere(c, recorded)
		}
	}
	failed := result.Failure != nil || result.Misuse != ""
	if (c.HasSeed || c.Repeats) && (result.Fidelity == globals.Mixed || result.Fidelity == globals.Probable && failed) {
		return r.repeatExactly(c, result, finds)
	}
	if recorded && result.Awaited != nil && result.Failure.Kind == trace.Deadlock {
		result.Failure.Outsiders = append(result.Failure.Outsiders, suspects(result.Awaited)...)
	}
	return result, nil
}

// repeatExactly replaces a quick run. If that failed, and neither changed memory that no earlier run had, the failure stands.
func (r *Runner) repeatExactly(c *searcher.Candidate, quick sched.Result, finds int) (sched.Result, error) {
	r.repeating = true
	defer func() { r.repeating = false }()
	exact, err := r.repeater(c, false, quick)(false)
	if err == nil && exact.Failure == nil && quick.Failure != nil && quick.Fidelity == globals.Probable && image.Finds() == finds {
		quick.Fidelity = globals.Exact
		return quick, nil
	}
	return exact, err
}

// suspects leaves out those whose copies were in the run.
func suspects(awaited []uintptr) []trace.Outsider {
	all := globals.Suspects(awaited)
	if image == nil {
		return all
	}
	inside := image.Acting()
	return slices.DeleteFunc(all, func(o trace.Outsider) bool {
		return slices.ContainsFunc(inside, func(in trace.Outsider) bool { return in.Func == o.Func && in.Started == o.Started })
	})
}
