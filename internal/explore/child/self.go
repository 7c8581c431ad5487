package child

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
)

// This file is the child's side.

// exitOrphaned is the status of a child whose parent is gone.
const exitOrphaned = 2

var (
	isChild   = takeJobVariable()
	requests  = json.NewDecoder(requestPipe())
	replies   = os.Stdout // before a test can replace it
	replyLock sync.Mutex
)

// takeJobVariable unsets the variable, since processes that the test starts are not our children.
func takeJobVariable() bool {
	return os.Getenv(protocol.EnvJob) != "" && os.Unsetenv(protocol.EnvJob) == nil
}

// OwnJob returns this process's job, or nil if it is not a child.
func OwnJob() *Job { return ownJob() }

var ownJob = sync.OnceValue(func() *Job {
	if !isChild {
		return nil
	}
	job := new(Job)
	if err := requests.Decode(job); err != nil {
		fmt.Fprintln(os.Stderr, "racelab: no job from the parent process:", err)
		os.Exit(exitOrphaned)
	}
	return job
})

// NextStretch waits for a worker's next stretch. It fails once the parent wants no more.
func NextStretch() (st loop.Stretch, err error) {
	err = requests.Decode(&st)
	return st, err
}

// Send replies to the parent.
func Send(r Reply) {
	line, err := json.Marshal(r)
	if err != nil {
		panic(err) // a Reply is plain data
	}
	replyLock.Lock()
	defer replyLock.Unlock()
	if _, err := fmt.Fprintf(replies, "\n%s%s\n", replyMarker, line); err != nil {
		os.Exit(exitOrphaned)
	}
}

// Perform answers q in this process.
func (q *Question) Perform(r *runner.Runner) (*Answer, error) {
	if q.Bare {
		r.AllowSteps(0)
	}
	if q.Outline != nil {
		cause, err := r.CauseOf(*q.Outline)
		return &Answer{Cause: cause}, err
	}
	if q.Hunt != nil {
		findings, stats, err := q.Hunt.Run(context.Background(), r)
		return &Answer{Findings: findings, Runs: stats.Runs}, err
	}
	warmUp := q.Script
	if q.Fit != nil {
		warmUp = nil // RecordFit has its own
	}
	if err := r.RunPrelude(q.Prelude, warmUp); err != nil {
		return nil, err
	}
	if q.Repeats > 0 {
		return q.repeat(r)
	}
	r.EndWithNextRun()
	rec, err := q.record(r)
	if err != nil {
		return nil, err
	}
	if hash := protocol.Hex(rec.Result.Hash); q.Bare || hash == q.Known { // a long trace takes far longer to send than its run took
		return &Answer{Outcome: &protocol.Outcome{Hash: hash, Failure: rec.Result.Failure}}, nil
	}
	return &Answer{Outcome: r.Outcome(rec)}, nil
}

func (q *Question) repeat(r *runner.Runner) (*Answer, error) {
	answer := new(Answer)
	for i := range q.Repeats {
		result, err := r.RunSeed(q.Seed, q.Traced)
		if err != nil {
			return nil, err
		}
		answer.Hashes = append(answer.Hashes, result.Hash^choice.HashString(runner.Recording{Result: result}.Cause()))
		if result.Failure != nil && answer.Failed == nil {
			brief := sched.Result{Failure: result.Failure}
			answer.Failed = &loop.Finding{HasSeed: true, Seed: q.Seed, History: slices.Repeat([]uint64{q.Seed}, i), Run: runner.Recording{Result: brief}}
		}
		if q.Traced {
			answer.Traces = append(answer.Traces, result.Trace)
		}
	}
	return answer, nil
}

func (q *Question) record(r *runner.Runner) (runner.Recording, error) {
	if q.Fit != nil {
		return r.RecordFit(*q.Script, *q.Fit, q.Prelude.WarmUps)
	}
	if q.Script != nil {
		return r.RecordScript(*q.Script)
	}
	return r.RecordSeed(q.Seed)
}
