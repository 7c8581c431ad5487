package sim

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/site"

	"pgregory.net/rapid"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/search/draws"
)

// Rapid returns the source for rapid's generators and state machines. The run's
// seed decides the values, and they shrink together with the schedule. Only one
// goroutine of a run may draw, and the subtests that it waits for.
func (t *T) Rapid() *rapid.T {
	w, in := t.world(), t.inputs
	rt.Enter()
	defer rt.Leave()
	if in.err != nil {
		w.Misuse("%v", in.err)
	}
	if in.source == nil {
		if in.drawer = w.Running(); in.scripted {
			if in.makeWords != nil {
				in.words = in.makeWords()
			}
			in.source = in.stream.FromWords(in.words, in.record)
		} else {
			in.source = in.stream.FromSeed(in.seed, in.record)
		}
		in.values = nil
		rt.RaceRelease(unsafe.Pointer(in))
	}
	in.checkDrawer(w)
	return in.source
}

// CheckRapid gives schedules to a property inside rapid.Check. It draws a seed
// from rt, explores a few schedules from it, and fails rt at the first failure.
// rapid then shrinks and saves the inputs and that seed as usual.
//
// [MustReach] and [PanicIn] are judged over all the inputs, when the test ends.
// [Base] gives every input the same schedules. [Exhaustive] must finish for each
// input within [Runs]. [Workers] is refused, since the inputs live in this process.
func CheckRapid(rt *rapid.T, body func(*T), opts ...Option) {
	rt.Helper()
	base := rapid.Uint64().Draw(rt, "schedules")
	property := explore.Property{Test: rt.Name(), Owner: draws.Owner(rt), Body: reflect.ValueOf(body).Pointer()}
	sample, err := explore.RunSample(property, base, program(rt, body), apply(opts))
	switch {
	case err != nil:
		rt.Fatalf("racelab: %v", err)
	case sample.Outcome != nil:
		rt.Logf("%v", lazyStory{sample})
		rt.Fatalf("%s", report.Headline(sample.Outcome.Failure))
	case sample.Discarded:
		rt.Skip("every run was discarded")
	}
}

// lazyStory shrinks a schedule only when rapid prints it, rather than at each of rapid's own shrinking steps.
type lazyStory struct{ sample *explore.Sample }

func (s lazyStory) String() string { return report.Story(s.sample.Shrunk()) }

var hideRapid = sync.OnceFunc(func() {
	site.Hide(draws.Dir(), "pgregory.net/rapid.checkTB",
		"rapid.Check cannot run inside a simulation: draw from t.Rapid() instead, or put sim.CheckRapid inside rapid.Check")
})

func program(test interface{ Name() string }, body func(*T)) explore.Program {
	runner.RefuseNesting()
	hideRapid()
	name, in := test.Name(), new(inputs)
	in.stream, in.err = draws.New(rapidTB{in: in, T: &T{sealed: seal, name: name}})
	return explore.Program{Inputs: in, Classify: draws.Classify, Body: func() {
		t := &T{sealed: seal, name: name, inputs: in}
		in.t = t
		runningInputs = in
		body(t)
		t.flushOutput()
		in.finish(t)
	}}
}

// runningInputs are those of the run in progress.
var runningInputs *inputs

// inputs makes a run's rapid.T when it is first asked for.
type inputs struct {
	stream *draws.Stream
	err    error

	seed             uint64
	words            []uint64
	makeWords        func() []uint64 // if not nil, it gives words
	scripted, record bool

	t      *T
	source *rapid.T
	drawer *sched.Task
	values []string // the run's draws, if it keeps its words
}

func (in *inputs) FromSeed(seed uint64, record bool) {
	in.seed, in.scripted, in.record, in.source = seed, false, record, nil
}

func (in *inputs) FromWords(words []uint64, record bool) {
	in.words, in.scripted, in.record, in.source = words, true, record, nil
	in.makeWords = nil
}

func (in *inputs) FromMaker(makeWords func() []uint64, record bool) {
	in.makeWords, in.scripted, in.record, in.source = makeWords, true, record, nil
}

func (in *inputs) Used() int {
	if in.source == nil {
		return 0
	}
	return in.stream.Used()
}

func (in *inputs) Drawn() ([]uint64, []choice.Span) {
	if in.source == nil {
		return nil, nil
	}
	return in.stream.Words(), in.stream.Groups()
}

func (in *inputs) Values() []string {
	if in.source == nil {
		return nil
	}
	return in.values
}

func (in *inputs) Failure() string {
	if in.source == nil {
		return ""
	}
	return in.stream.Failure()
}

func (in *inputs) checkDrawer(w *sched.World) {
	if w.Running() != in.drawer {
		w.Misuse("two goroutines draw from t.Rapid(), which is a data race: draw the values in one goroutine, and pass them to the others")
	}
}

// passDrawing lets a subtest draw in the place of the goroutine that waits for it.
func (in *inputs) passDrawing(from, to *sched.Task) {
	rt.Enter()
	if in.drawer == from {
		in.drawer = to
	}
	rt.Leave()
}

func (in *inputs) finish(t *T) {
	if in.source != nil {
		rt.RaceAcquire(unsafe.Pointer(in))
		if failure := in.stream.Finish(); failure != "" {
			t.Errorf("%s", failure)
		}
	}
}

// rapidTB is what rapid logs to, in recorded runs.
type rapidTB struct {
	*T
	in *inputs
}

func (tb rapidTB) Helper() {}

func (tb rapidTB) Context() context.Context { return tb.in.t.Context() }

func (tb rapidTB) Output() io.Writer { return tb.in.t.Output() }

func (tb rapidTB) Log(args ...any) { tb.world().Log(trace.OpLog, sprint(args)) }

// Logf formats inside the engine, since an unrecorded run does not format at all.
func (tb rapidTB) Logf(format string, args ...any) {
	w := tb.world()
	rt.Enter()
	defer rt.Leave()
	op, text := trace.OpLog, fmt.Sprintf(format, args...)
	if draw, ok := strings.CutPrefix(text, "[rapid] draw "); ok && len(args) == 2 {
		tb.in.checkDrawer(w)
		label := fmt.Sprint(args[0])
		op, text = trace.OpDraw, label+" = "+strings.TrimPrefix(draw, label+": ")
		switch args[1].(type) {
		case time.Duration, []time.Duration: // Go syntax would show nanoseconds
			text = fmt.Sprint(label, " = ", args[1])
		}
		tb.in.values = append(tb.in.values, text)
	}
	w.Log(op, report.Condense(text))
}
