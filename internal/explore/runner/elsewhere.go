package runner

import (
	"errors"
	"maps"
	"slices"

	"github.com/racelab/racelab/internal/engine/record"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/searcher"
)

// Some of what a run does cannot be put back: a call of C, or a step of an iterator from
// before the simulation. The first run that tries is stopped in time. From then on the
// runner is isolated, and has each run performed by a process that performs no other.

// Errand is one such run: a seed's, or else a script's.
type Errand struct {
	Seed              uint64
	Script            *choice.Script
	Recorded, Patient bool
	Keep              record.Extent
	MaxSteps          int
}

// Done is all that the runner would know, had it performed an Errand itself.
type Done struct {
	Result     sched.Result
	Drawn      searcher.Drawn
	Conditions trace.Conditions
	Invariants map[string]bool
	Matched    []string
	Remarks    []trace.Remark
}

// SendErrands gives the runner a way to have runs performed. That returns nil if it can start no process.
func (r *Runner) SendErrands(send func(Errand) *Done) { r.send = send }

// Isolated reports whether each run has a process of its own. A strategy cannot
// go there, so a candidate without a seed stands for its script.
func (r *Runner) Isolated() bool { return r.isolated }

// EndWithNextRun lets that run do what cannot be put back.
func (r *Runner) EndWithNextRun() { r.config.MayLast = true }

// Perform does an errand in this process.
func (r *Runner) Perform(e Errand) (done *Done) {
	r.EndWithNextRun()
	r.keep, r.config.Patient, r.maxSteps = e.Keep, e.Patient, e.MaxSteps
	r.patience.checking = true // the sender does that
	done = &Done{Conditions: trace.Conditions{}}
	var err error
	if e.Script != nil {
		done.Result, err = r.runScript(*e.Script, nil, e.Recorded)
	} else {
		done.Result, err = r.RunSeed(e.Seed, e.Recorded)
	}
	if err != nil {
		done.Result.Misuse = err.Error()
	}
	r.Outcome(r.Recording(done.Result)) // which completes the trace
	r.CountConditions(done.Conditions)
	done.Drawn, done.Invariants, done.Matched, done.Remarks = r.Drawn(), r.invariants, r.MatchedPatterns(), r.remarks
	return done
}

func (r *Runner) performElsewhere(c *searcher.Candidate, recorded bool) (sched.Result, error) {
	e := Errand{Seed: c.Seed, Recorded: recorded, Keep: r.keep, Patient: r.config.Patient, MaxSteps: r.config.MaxSteps}
	if !c.HasSeed {
		e.Script = &c.Script
	}
	if r.recorder, r.done = nil, nil; r.send != nil {
		r.done = r.send(e)
	}
	if r.done == nil {
		return sched.Result{}, errors.New(report.NoProcessForRun(r.remarks))
	}
	for name := range maps.Keys(r.done.Invariants) {
		r.invariants[name] = r.invariants[name] || r.done.Invariants[name]
	}
	for _, throw := range r.config.Throws {
		throw.Matched = throw.Matched || slices.Contains(r.done.Matched, throw.Pattern)
	}
	r.AddRemarks(r.done.Remarks)
	return r.done.Result, nil
}
