package verdict

import (
	"strings"
	"time"

	"github.com/racelab/racelab/internal/engine/fairness"
	"github.com/racelab/racelab/internal/engine/globals"
	"github.com/racelab/racelab/internal/engine/must"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Result is what one run did.
type Result struct {
	Hash    uint64
	Steps   int
	Elapsed time.Duration // virtual
	Failure *trace.Failure

	Discarded   bool
	HadChoice   bool           // at some point the run could have gone another way
	Stagnant    bool           // its later half was nothing but polling
	Limit       int            // on its work
	AtLimit     bool           // it ended there
	Spun        []trace.Site   `json:",omitempty"` // the loops that were taken to wait for the clock
	Misuse      string         // the test used the simulator wrongly
	Unavailable bool           // the Failure is that the run needed the real world
	Costly      bool           // the Failure takes seconds to show, so it is not worth shrinking
	Features    trace.Features // what the world replaced
	Fidelity    globals.Fidelity
	Lasting     *trace.Remark // what it did that cannot be put back; unless Config.MayLast, it ended just before
	Awaited     []uintptr     `json:"-"` // not nil in a deadlock that someone outside the world might end

	// An Observer may fill these in.
	Choices []choice.Choice
	Trace   *trace.Trace
}

// Judge makes the result of one run. The first verdict stands: none may follow Conclude.
type Judge struct {
	Cycles
	Races

	result    Result
	concluded bool
	spin      trace.Spin

	failing  int // the task that made the assertion which failed, and may add to it
	failText int // bytes that it has reported; 0 if the failure is of another kind
}

// mostFailText bounds what a loop of failing assertions adds to one failure.
const mostFailText = 4096

// Result returns the result so far.
func (j *Judge) Result() Result { return j.result }

// Failed reports whether the run has failed.
func (j *Judge) Failed() bool { return j.result.Failure != nil }

func (j *Judge) open() *Result {
	must.Hold(!j.concluded, "a second verdict")
	return &j.result
}

// Fail makes f the verdict.
func (j *Judge) Fail(f *trace.Failure) {
	if f.Cause == "" {
		f.Cause = strings.TrimSpace(string(f.Kind) + " " + f.Site.String())
	}
	r := j.open()
	r.Failure, r.Discarded = f, false
}

// AssertedBy says which task has made the assertion that failed.
func (j *Judge) AssertedBy(task int) { j.failing, j.failText = task, 1+len(j.result.Failure.Detail) }

// AddLater adds to the failure what else that task reports.
func (j *Judge) AddLater(task int, f *trace.Failure) {
	if first := j.result.Failure; j.failText > 0 && j.failing == task && first.Kind == trace.Assertion && j.failText <= mostFailText {
		first.Later = append(first.Later, *f)
		j.failText += len(f.Site.String()) + len(f.Detail)
	}
}

// Discard leaves the run without a verdict.
func (j *Judge) Discard() { j.open().Discarded = true }

// Misuse says how the test has used the simulator wrongly.
func (j *Judge) Misuse(text string) { j.open().Misuse = text }

// NeededRealWorld and the next two qualify the failure that follows.
func (j *Judge) NeededRealWorld() { j.result.Unavailable = j.result.Unavailable || !j.concluded }

// WasCostly says that the failure takes seconds to show.
func (j *Judge) WasCostly() { j.result.Costly = true }

// Awaited lists the objects of a deadlock that the rest of the process may know of.
func (j *Judge) Awaited(objects []uintptr) { j.open().Awaited = objects }

// Used notes a feature that the world replaces.
func (j *Judge) Used(f trace.Feature) { j.result.Features.Add(f) }

// Lasts notes the first thing that the run does, or would do, that cannot be put back.
func (j *Judge) Lasts(r trace.Remark) {
	if j.result.Lasting == nil {
		j.result.Lasting = new(r)
	}
}

// Spun notes that the clock has moved for a loop.
func (j *Judge) Spun(loop trace.Spin, by time.Duration) {
	if j.spin == (trace.Spin{}) {
		j.spin = loop
	}
	j.spin.Moved += by
}

// Conclude ends the verdicts, and returns the result for the trace to complete. A
// race outranks any other failure, which it may have caused.
func (j *Judge) Conclude(meter *fairness.Meter, elapsed time.Duration) *Result {
	r := j.open()
	if race := j.raceVerdict(); race != nil {
		r.Failure, r.Discarded = race, false
	}
	if r.Failure != nil {
		r.Failure.Spin = j.spin
	}
	r.Stagnant, r.Limit, r.AtLimit, r.Spun = meter.Stagnant(), meter.Limit(), meter.AtLimit(), meter.Loops()
	r.Elapsed, j.concluded = elapsed, true
	return r
}
