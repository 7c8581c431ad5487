package runner

import (
	"time"

	"github.com/racelab/racelab/internal/engine/record"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/source"
	"github.com/racelab/racelab/internal/search/searcher"
)

// Recording is a run, with what it takes to repeat it.
type Recording struct {
	Result sched.Result
	Script choice.Script
	Spans  []choice.Span
	Trace  *trace.Trace  // nil if the run was not recorded
	Took   time.Duration // in real time, if it was

	recorder *record.Recorder // made Trace
}

// Cause returns the cause of the run's failure, or "" if it passed.
func (rec Recording) Cause() string {
	if rec.Result.Failure == nil {
		return ""
	}
	return rec.Result.Failure.Cause
}

// Recording completes the result of the last run.
func (r *Runner) Recording(result sched.Result) Recording {
	rec := Recording{
		Result: result,
		Script: choice.Script{Points: r.config.Points, Noise: r.config.Noise, Choices: result.Choices},
		Trace:  result.Trace,
	}
	if result.Trace != nil {
		rec.recorder, rec.Took = r.recorder, time.Since(r.recordedAt)
	}
	if r.done != nil {
		rec.Script.Words, rec.Spans = r.done.Drawn.Words, r.done.Drawn.Spans
	} else if r.inputs != nil {
		rec.Script.Words, rec.Spans = r.inputs.Drawn()
	}
	return rec
}

// Drawn returns what the last run took from rapid, if its words were kept.
func (r *Runner) Drawn() (d searcher.Drawn) {
	if r.inputs != nil {
		d.Words, d.Spans = r.inputs.Drawn()
		d.Values = r.inputs.Values()
	}
	return d
}

// RecordSeed records the run that seed decides.
func (r *Runner) RecordSeed(seed uint64) (Recording, error) {
	result, err := r.RunSeed(seed, true)
	return r.Recording(result), err
}

// RecordScript records the run that script decides.
func (r *Runner) RecordScript(script choice.Script) (Recording, error) {
	result, err := r.runScript(script, nil, true)
	return r.Recording(result), err
}

// Outcome returns a recording as reports and seed files take it.
func (r *Runner) Outcome(rec Recording) *protocol.Outcome {
	if rec.recorder != nil {
		rec.recorder.ShowScalars(source.WrittenKinds)
	}
	return &protocol.Outcome{
		Identity: r.id, Dir: PackageDir, Args: settings.OwnArguments(),
		Script: rec.Script, Hash: protocol.Hex(rec.Result.Hash), Failure: rec.Result.Failure, Trace: rec.Trace,
	}
}

// OutcomeOfMany returns a failure that no single run stands for.
func (r *Runner) OutcomeOfMany(kind trace.Kind, message string) *protocol.Outcome {
	failure := &trace.Failure{Kind: kind, Cause: string(kind), Message: message}
	return &protocol.Outcome{Identity: r.id, Dir: PackageDir, Failure: failure}
}
