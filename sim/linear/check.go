package linear

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/internal/explore/settings"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/sim"
)

// Ops names an object's operations. arg is from 0 to 7, and comes from the seed.
// Results are compared by value; return several as a []any.
type Ops[O any] map[string]func(object O, arg int) any

// defaultRuns is more than sim's, since each run has other calls as well as another schedule.
const defaultRuns = 10_000

// Check calls the operations from several goroutines. It fails if no order of those calls, one at
// a time on a fresh object, gives the same results. It makes 10,000 runs by default.
//
// To panic or to block for ever is a result too, and is right if the object does the same one call
// at a time. But it is a deadlock to wait for a mutex that no operation releases, and
// an error if an operation never returns in any run. The object's own goroutines are no leaks.
func Check[O any](t *testing.T, fresh func() O, ops Ops[O], opts ...sim.Option) {
	t.Helper()
	c, opts := newCheck(t, subjectOf(fresh, ops), opts)
	sim.Check(t, c.body, opts...)
	if _, untested := c.afterPass(t); untested != "" {
		t.Fatal("racelab: " + untested)
	}
}

// Explore is like [Check], but returns what it found, as [sim.Explore] does.
func Explore[O any](t *testing.T, fresh func() O, ops Ops[O], opts ...sim.Option) sim.Report {
	t.Helper()
	c, opts := newCheck(t, subjectOf(fresh, ops), opts)
	r := sim.Explore(t, c.body, opts...)
	if r.Failure != nil {
		return r
	}
	notes, untested := c.afterPass(t)
	if r.Notes = append(r.Notes, notes...); untested != "" {
		r.Failure, r.Summary = &sim.Failure{Kind: sim.Unreached, Message: untested, Report: untested}, ""
	}
	return r
}

// Replay performs one run of [Check], as [sim.Replay] does.
func Replay[O any](t *testing.T, seed string, fresh func() O, ops Ops[O], opts ...sim.Option) sim.Run {
	t.Helper()
	c, opts := newCheck(t, subjectOf(fresh, ops), opts)
	return sim.Replay(t, seed, c.body, opts...)
}

// Model has [Check] take the right results from a simpler object, which also catches one that
// is wrong without concurrency. The model has the same operations, and needs no locks.
// Where the object should block, the model blocks too, as with select {}.
func Model[M any](fresh func() M, ops Ops[M]) sim.Option {
	model := subjectOf(fresh, ops)
	return sim.Option(bridge.NewOption(func(o *settings.Options) {
		if o.Model == (asking{}) {
			o.Model = model
		} else {
			o.Invalid = "linear.Model is an option of linear.Check, not of package sim"
		}
	}))
}

// asking stands in Options.Model to find out whether an option is a Model.
type asking struct{}

// A subject is an object's constructor and operations, without their type.
type subject struct {
	names   []string // sorted; an operation is an index into these
	entries []trace.Site
	fresh   func() instance // nil if the test left something out
}

type instance func(op, arg int) any

func subjectOf[O any](fresh func() O, ops Ops[O]) *subject {
	s := &subject{names: slices.Sorted(maps.Keys(ops))}
	var functions []func(O, int) any
	for _, name := range s.names {
		if ops[name] == nil {
			return s
		}
		f := runtime.FuncForPC(reflect.ValueOf(ops[name]).Pointer())
		file, line := f.FileLine(f.Entry())
		functions, s.entries = append(functions, ops[name]), append(s.entries, trace.Site{File: file, Line: line, Func: f.Name()})
	}
	if fresh != nil && len(ops) > 0 {
		s.fresh = func() instance {
			object := fresh()
			return func(op, arg int) any { return functions[op](object, arg) }
		}
	}
	return s
}

// A check is what the runs of one call of Check share.
type check struct {
	object, model *subject // the same, unless there is a Model
	site          trace.Site
	scenarios     *scenarios
	tallies       []tally // by operation
}

// A tally is what came of an operation in the runs of this process.
type tally struct {
	called, returned int
	panic            string // the latest
}

func newCheck(t *testing.T, object *subject, opts []sim.Option) (*check, []sim.Option) {
	t.Helper()
	c := &check{object: object, model: object, site: caller(2)}
	rest := []sim.Option{sim.Runs(defaultRuns)}
	for _, option := range opts {
		asked := settings.Options{Model: asking{}}
		bridge.Option(option).Apply(&asked)
		if model, ok := asked.Model.(*subject); ok {
			c.model = model
		} else {
			rest = append(rest, option)
		}
	}
	if c.object.fresh == nil || c.model.fresh == nil {
		t.Fatal("racelab: package linear needs a function that makes an object, and at least one operation, none of them nil")
	}
	if !slices.Equal(c.object.names, c.model.names) {
		t.Fatalf("racelab: linear.Model has the operations %q, but needs the object's: %q", c.model.names, c.object.names)
	}
	c.scenarios, c.tallies = newScenarios(len(object.names)), make([]tally, len(object.names))
	return c, rest
}

func caller(skip int) trace.Site {
	pc, file, line, _ := runtime.Caller(skip + 1)
	return trace.Site{File: file, Line: line, Func: runtime.FuncForPC(pc).Name()}
}

// enoughCalls is how often an operation has been tried when it is fair to say that it never returns.
const enoughCalls = 500

// afterPass logs what a pass would hide. An operation that only ever blocked or panicked is consistent, but is untested.
func (c *check) afterPass(t *testing.T) (notes []string, untested string) {
	t.Helper()
	for op, tally := range c.tallies {
		name := c.object.names[op]
		if tally.panic != "" {
			notes = append(notes, report.Line(name+" panicked in some runs, as it does one call at a time: "+tally.panic))
			t.Log("racelab: " + notes[len(notes)-1])
		}
		if tally.called >= enoughCalls && tally.returned == 0 {
			untested = report.Line(fmt.Sprintf("%s blocked or panicked in all of its %s, so it was not tested. Add an operation that lets it return", name, report.Count(tally.called, "call")))
		}
	}
	return notes, untested
}
