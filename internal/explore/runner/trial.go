package runner

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file has what triage asks on the side. No failure of such a run is reported, and no guess checked.

// Select says which other tests and subtests an adopted test's runs include from now on.
func (r *Runner) Select(s protocol.Selection) { r.id.Selection = s }

// ForgetFailures drops those that runs have met so far.
func (r *Runner) ForgetFailures() { r.met = nil }

// TrySeed performs a seed's run with another selection and step limit.
func (r *Runner) TrySeed(seed uint64, s protocol.Selection, maxSteps int) (sched.Result, error) {
	defer r.aside()()
	r.id.Selection, r.id.MaxSteps = s, maxSteps
	return r.RunSeed(seed, false)
}

// TryScript performs a script's run.
func (r *Runner) TryScript(script choice.Script) (sched.Result, error) {
	defer r.aside()()
	return r.runScript(script, nil, false)
}

func (r *Runner) aside() (end func()) {
	id, checking := r.id, r.patience.checking
	r.patience.checking = true
	return func() { r.id, r.patience.checking = id, checking }
}

// LeftOut returns the goroutines of init and TestMain that stand still, since no run can have a copy.
func (r *Runner) LeftOut() []trace.Outsider {
	if image == nil {
		return nil
	}
	return image.LeftOut
}
