package explore

import (
	"testing"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/shrink"
	"github.com/racelab/racelab/internal/search/strategy"
)

// runner performs single runs of a Program. It is the shrinker's shrink.Runner.
type runner struct {
	cfg        sched.Config
	inputs     Inputs
	noAccesses bool
	seeded     *strategy.Seeded // for runs outside the search, which must not learn from them
	crashNote  string
	features   sched.Features
	races      *raceLog // nil unless the detector's reports are being kept

	outer        testing.TB
	failedBefore bool
}

// run is a recorded run.
type run struct {
	sched.Result
	script choice.Script
	spans  []choice.Span
}

func (r run) cause() string {
	if r.Failure == nil {
		return ""
	}
	return r.Failure.Cause
}

func (r run) attempt() shrink.Attempt {
	return shrink.Attempt{Script: r.script, Spans: r.spans, Failure: r.Failure, Discarded: r.Discarded, Steps: r.Steps, Trace: r.Trace}
}

func newRunner(p Program, s *settings, id protocol.Identity) *runner {
	r := &runner{
		cfg: sched.Config{
			Body: p.Body, Classify: p.Classify, MaxSteps: s.MaxSteps, MaxTime: s.MaxTime,
			Stalls: s.Stalls, AllowLeaks: s.AllowLeaks, NoFaults: s.NoFaults,
		},
		inputs: p.Inputs, noAccesses: s.NoAccesses, crashNote: crashNote(id),
	}
	for _, pattern := range s.PanicIn {
		r.cfg.Throws = append(r.cfg.Throws, sched.NewThrow(pattern))
	}
	return r
}

func (r *runner) execute(st sched.Strategy, noise uint64, points choice.Points, record bool) sched.Result {
	if r.noAccesses {
		points &^= choice.AccessPoints
	}
	r.cfg.Strategy, r.cfg.Noise, r.cfg.Points, r.cfg.Record = st, noise, points, record
	result := sched.Run(&r.cfg)
	r.features |= result.Features
	if result.Misuse != "" {
		misusef("%s", result.Misuse)
	}
	if r.outer != nil && !r.failedBefore && r.outer.Failed() {
		misusef("the body failed the outer *testing.T (with seed %s), which the simulation cannot shrink or replay: assert on the *sim.T that the body is given", hex(rt.Shared().Seed))
	}
	if r.races != nil {
		r.races.describe(result.Failure)
	}
	return result
}

// matchedPatterns returns those of PanicIn that some run so far has matched.
func (r *runner) matchedPatterns() (patterns []string) {
	for _, throw := range r.cfg.Throws {
		if throw.Matched {
			patterns = append(patterns, throw.Pattern)
		}
	}
	return patterns
}

// fromSeed performs the run that seed decides.
func (r *runner) fromSeed(st *strategy.Seeded, seed uint64, record bool) sched.Result {
	st.Reset(seed)
	if r.inputs != nil {
		r.inputs.FromSeed(choice.Mix(^seed), record)
	}
	shared := rt.Shared()
	shared.Seed, shared.CrashNote = seed, r.crashNote
	return r.execute(st, seed, st.Points(), record)
}

func (r *runner) spare() *strategy.Seeded {
	if r.seeded == nil {
		r.seeded = strategy.NewSeeded()
	}
	return r.seeded
}

func (r *runner) recordSeed(seed uint64) run { return r.recorded(r.fromSeed(r.spare(), seed, true)) }

func (r *runner) recorded(result sched.Result) run {
	out := run{Result: result, script: choice.Script{Noise: r.cfg.Noise, Points: r.cfg.Points, Choices: result.Choices}}
	if r.inputs != nil {
		out.script.Words, out.spans = r.inputs.Drawn()
	}
	return out
}

func (r *runner) fromScript(s choice.Script, st sched.Strategy, record bool) sched.Result {
	if st == nil {
		st = sched.NewReplay(s.Choices)
	}
	if r.inputs != nil {
		r.inputs.FromWords(s.Words, record)
	}
	return r.execute(st, s.Noise, s.Points, record)
}

func (r *runner) recordScript(s choice.Script) run { return r.recorded(r.fromScript(s, nil, true)) }

func (r *runner) Script(s choice.Script) shrink.Attempt { return r.recordScript(s).attempt() }

func (r *runner) With(s choice.Script, st sched.Strategy) shrink.Attempt {
	return r.recorded(r.fromScript(s, st, true)).attempt()
}

func (r *runner) Fails(s choice.Script, st sched.Strategy) *trace.Failure {
	return r.fromScript(s, st, false).Failure
}

// patiently lets f's runs wait for a wake-up from outside before they call it a deadlock.
func (r *runner) patiently(f func() run) run {
	r.cfg.Patient = true
	defer func() { r.cfg.Patient = false }()
	return f()
}
