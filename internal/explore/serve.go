package explore

import (
	"cmp"
	"context"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/workers"
	"github.com/racelab/racelab/internal/model/protocol"
)

// This file is what a session does in a child process.

const errJobDone = skip("this process has done its job")

// jobDone makes a child skip the simulations after its target. Only the world's holder touches it.
var jobDone bool

// workInChild returns what takes the place of a simulation's own work.
func (s *session) workInChild(job *child.Job, id protocol.Identity, own func() (protocol.Report, error)) func() (protocol.Report, error) {
	return func() (protocol.Report, error) {
		if jobDone {
			return protocol.Report{}, errJobDone
		}
		if known, ok := job.Recall(id); ok {
			return known, nil
		}
		if job.Target.SameCall(id) {
			jobDone = true
			return protocol.Report{}, cmp.Or[error](s.doJob(job), errJobDone)
		}
		// A simulation on the way to the target is needed only for its result.
		s.settings.Mode = ""
		s.settings.Seed = ""
		s.settings.Workers = 1
		s.repeatSome = false
		return own()
	}
}

func (s *session) doJob(job *child.Job) error {
	defer s.runner.Imitate(job.Target)()
	s.runner.CheckUntil(context.Background()) // the parent keeps the time
	for cause, limit := range job.Settled {
		s.runner.Trust(cause, limit)
	}
	child.Send(child.Reply{Ready: true})
	if job.Work != nil {
		s.settings.Mode = job.Work.Mode
		s.settings.Base = job.Base
		proposer, _ := newSearcher(&s.settings, s.runner)
		workers.Serve(s.runner, proposer, s.loopConfig(), *job.Work)
		return nil
	}
	if job.Errand != nil {
		child.Send(child.Reply{Done: s.runner.Perform(*job.Errand)})
		return nil
	}
	answer, err := job.Question.Perform(s.runner)
	if err != nil {
		return err
	}
	child.Send(child.Reply{Answer: answer})
	return nil
}
