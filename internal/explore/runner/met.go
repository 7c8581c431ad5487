package runner

import (
	"slices"

	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/globals"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/searcher"
)

// Met is the first run that failed for some cause, whatever it was performed for.
type Met struct {
	Identity  protocol.Identity // the settings that it had
	Run       Recording         // without a trace
	HasScript bool
	HasSeed   bool
	Seed      uint64
}

// Met returns every cause for which a run has failed in this process, so that none goes unreported.
func (r *Runner) Met() []Met { return slices.Clone(r.met) }

func (r *Runner) meet(c *searcher.Candidate, recorded bool, result sched.Result) {
	f := result.Failure
	cutCorners := r.trying && (result.AtLimit || f.Reason == trace.LockCycle) || result.Fidelity != globals.Exact
	if cutCorners || result.Unavailable || r.patience.checking || r.isGuess(result) && f.Outlasted == 0 ||
		slices.ContainsFunc(r.met, func(m Met) bool { return m.Run.Cause() == f.Cause }) {
		return
	}
	m := Met{Identity: r.id, HasSeed: c.HasSeed && r.steered == nil, Seed: c.Seed}
	m.Run.Script, m.HasScript = r.scriptOf(c, recorded, result)
	m.Run.Result, m.Run.Result.Trace = result, nil
	r.met = append(r.met, m)
}

// scriptOf returns the script of the last run, if that is known.
func (r *Runner) scriptOf(c *searcher.Candidate, recorded bool, result sched.Result) (script choice.Script, known bool) {
	if _, known = c.Strategy.(*choices.Replay); known {
		script = c.Script
	} else if known = recorded; known {
		script = r.Recording(result).Script
	}
	script.Choices, script.Words = slices.Clone(script.Choices), slices.Clone(script.Words)
	return script, known
}
