package explore

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

// A body is a closure, so the only way to run it in another process is to run
// its test there. The child reads a job from standard input, runs the test up to
// the same simulation, does the job, and skips the rest.

const (
	envJob      = "RACELAB_JOB"
	replyMarker = "\x00racelab " // sets replies apart from what the test prints
)

type job struct {
	Target  protocol.Identity
	Earlier []memory // results that the test needs on its way to the target
	Base    uint64
	Mode    protocol.Mode

	// One recorded run, of a seed or a script, after a prelude.
	Seed    *uint64
	Script  *choice.Script
	Prelude protocol.Prelude
	Repeats int

	// Or stretches of the search, which follow on standard input.
	Work     bool
	Counting bool
	Careful  bool // announce each seed before running it
}

// answer is the result of a job that is one run.
type answer struct {
	Outcome *protocol.Outcome
	Hashes  []uint64 // of each repeat
	Traces  []*trace.Trace
}

func (a *answer) fails(like *trace.Failure) bool {
	return a != nil && a.Outcome.Failure != nil && a.Outcome.Failure.Cause == like.Cause
}

// reply is one line from a child.
type reply struct {
	Ready  bool    `json:",omitempty"`
	Alive  bool    `json:",omitempty"`
	Seed   *uint64 `json:",omitempty"`
	Answer *answer `json:",omitempty"`
	Tally  *tally  `json:",omitempty"`
}

var (
	isChild   = os.Getenv(envJob) != "" && os.Unsetenv(envJob) == nil // the test's own children are not ours
	requests  = json.NewDecoder(requestPipe())
	replies   = os.Stdout
	replyLock sync.Mutex
	served    bool

	currentJob = sync.OnceValue(func() *job {
		if !isChild {
			return nil
		}
		j := new(job)
		if err := requests.Decode(j); err != nil {
			fmt.Fprintln(os.Stderr, "racelab: no job from the parent process:", err)
			os.Exit(2)
		}
		return j
	})
)

func send(r reply) {
	line, err := json.Marshal(r)
	if err != nil {
		panic(err)
	}
	replyLock.Lock()
	defer replyLock.Unlock()
	if _, err := fmt.Fprintf(replies, "\n%s%s\n", replyMarker, line); err != nil {
		os.Exit(2) // the parent is gone
	}
}

// recall returns what the parent's call of the same simulation returned.
func (j *job) recall(id protocol.Identity) (Report, bool) {
	for _, m := range j.Earlier {
		if m.Test == id.Test && m.Call == id.Call {
			return m.Report, true
		}
	}
	return Report{}, false
}

func (j *job) serve(s *session) Report {
	served = true
	s.Base, s.mode, s.unchecked = j.Base, j.Mode, false
	defer s.adoptSettings(&protocol.Outcome{Identity: j.Target})()
	send(reply{Ready: true})
	if j.Work {
		j.work(s)
	} else {
		send(reply{Answer: j.runOnce(s)})
	}
	panic(errServed)
}

const errServed = skip("racelab: this process has done its job")

func (j *job) runOnce(s *session) *answer {
	defer s.keepRaces()()
	s.runPrelude(j.Prelude, j.Script)
	a := new(answer)
	for range max(j.Repeats, 1) {
		var r run
		if j.Script != nil {
			r = s.recordScript(*j.Script)
		} else {
			r = s.recordSeed(*j.Seed)
		}
		if a.Outcome = s.outcomeOf(r); j.Repeats > 0 {
			verdict := choice.HashString(r.cause())
			a.Hashes, a.Traces = append(a.Hashes, r.Hash^verdict), append(a.Traces, r.Trace)
		}
	}
	return a
}

// memory is the result of a simulation in a test that is still running.
type memory struct {
	Test   string
	Call   int
	Report Report
}

var journal = struct {
	sync.Mutex
	calls    map[testing.TB]int
	memories map[string][]memory
}{calls: map[testing.TB]int{}, memories: map[string][]memory{}}

// mostMemories bounds the journal of a test that calls Replay in a loop. A child repeats the later calls.
const mostMemories = 4096

// nextCall numbers a test's simulations.
func nextCall(tb testing.TB) int {
	journal.Lock()
	defer journal.Unlock()
	call := journal.calls[tb]
	if journal.calls[tb]++; call == 0 {
		tb.Cleanup(func() {
			journal.Lock()
			defer journal.Unlock()
			delete(journal.calls, tb)
			delete(journal.memories, tb.Name())
		})
	}
	return call
}

func remember(id protocol.Identity, r Report) {
	if id.Call >= mostMemories {
		return
	}
	if r.Outcome != nil {
		brief := *r.Outcome
		if brief.Trace = nil; brief.Failure == nil {
			brief.Script = choice.Script{}
		}
		r.Outcome = &brief
	}
	journal.Lock()
	defer journal.Unlock()
	journal.memories[id.Test] = append(journal.memories[id.Test], memory{id.Test, id.Call, r})
}

// memoriesBefore returns the results of the test's own earlier simulations, and of its parents'.
func memoriesBefore(id protocol.Identity) (earlier []memory) {
	journal.Lock()
	defer journal.Unlock()
	for test, memories := range journal.memories {
		if test == id.Test || strings.HasPrefix(id.Test, test+"/") {
			earlier = append(earlier, memories...)
		}
	}
	return earlier
}
