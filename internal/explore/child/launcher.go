package child

import (
	"cmp"
	"context"
	"flag"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/build/startup"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/search/mutate"
)

const (
	// StartTime is how long TestMain and the test may take to come to the simulation.
	StartTime = 2 * time.Minute

	// ExitTime is how long their cleanups may take.
	ExitTime = 5 * time.Second

	// preludeFactor times the search so far is allowed for a prelude, which may
	// repeat all of it on a busier machine.
	preludeFactor = 3
)

// childFlags undo the parent's: a child runs one test once, and writes no profile.
var childFlags = []string{
	"-test.count=1", "-test.cpu=", "-test.bench=", "-test.fuzz=", "-test.skip=", "-test.v=false", "-test.timeout=0",
	"-test.coverprofile=", "-test.cpuprofile=", "-test.memprofile=", "-test.blockprofile=", "-test.mutexprofile=",
	"-test.trace=", "-test.testlogfile=",
}

// Launcher starts the children of one simulation. A nil Launcher starts none.
type Launcher struct {
	Runner *runner.Runner // children take on its identity
	Base   uint64
	Began  time.Time

	// A child that is asked a question is killed when Asking ends, and a worker
	// that is still starting when Searching does.
	Asking, Searching context.Context
}

// Ask has a fresh process perform one run. It returns nil if that process does not get so far.
func (l *Launcher) Ask(q Question) *Answer {
	p := l.startQuestion(q)
	if p == nil {
		return nil
	}
	defer p.killAfter(l.Asking)()
	defer p.End(ExitTime)
	reply, _ := p.Next(StartTime + preludeFactor*time.Since(l.Began))
	return reply.Answer
}

// AskUntil is Ask with another end than Asking's.
func (l *Launcher) AskUntil(ctx context.Context, q Question) *Answer {
	if l == nil {
		return nil
	}
	limited := *l
	limited.Asking = ctx
	return limited.Ask(q)
}

// CauseOf has a fresh process run an outline, until ctx ends. It returns the cause of the failure, or "".
func (l *Launcher) CauseOf(ctx context.Context, o mutate.Outline) string {
	if answer := l.AskUntil(ctx, Question{Outline: &o}); answer != nil {
		return answer.Cause
	}
	return ""
}

// Dies reports whether q's run was seen to end a fresh process, or to hang it for so long.
func (l *Launcher) Dies(q Question, silence time.Duration) bool {
	p := l.startQuestion(q)
	if p == nil {
		return false
	}
	defer p.killAfter(l.Asking)()
	_, answered := p.Next(silence)
	if answered {
		p.End(ExitTime)
	} else {
		p.End(0)
	}
	return !answered && l.Asking.Err() == nil
}

func (l *Launcher) startQuestion(q Question) *Process {
	if l == nil {
		return nil
	}
	return l.startAndAwait(l.Asking, Job{Question: &q})
}

// StartWorker returns a worker that has come to the simulation, or nil.
func (l *Launcher) StartWorker(work Work) *Process {
	if l == nil {
		return nil
	}
	// A world uses one core, and an idle second one only adds wake-ups.
	return l.startAndAwait(l.Searching, Job{Work: &work}, "GOMAXPROCS=1")
}

// startAndAwait returns a child that has come to the simulation before ctx ends, or nil.
func (l *Launcher) startAndAwait(ctx context.Context, job Job, env ...string) *Process {
	if ctx.Err() != nil {
		return nil
	}
	p := l.start(job, env...)
	if p == nil {
		return nil
	}
	spare := p.killAfter(ctx)
	_, ready := p.Next(StartTime)
	if !spare() || !ready {
		p.End(0)
		return nil
	}
	return p
}

// start returns nil if no child can be started. Callers all have a way to do without.
func (l *Launcher) start(job Job, env ...string) *Process {
	binary, err := os.Executable()
	if err != nil {
		return nil
	}
	job.Target = l.Runner.Identity()
	job.Base, job.Settled = l.Base, l.Runner.Settled()
	job.Earlier = resultsBefore(job.Target)

	cmd := exec.Command(binary, arguments(os.Args[1:], flag.Args(), job.Target.Test)...)
	cmd.Dir = runner.PackageDir
	cmd.Env = slices.Concat(os.Environ(), []string{protocol.EnvJob + "=1", protocol.NoExitDelay(os.Getenv(protocol.EnvRace))}, env)
	tidy, err := shareStartUp(cmd, job)
	if err != nil {
		return nil
	}
	p, err := startProcess(cmd, job, tidy)
	if err != nil {
		tidy()
		return nil
	}
	return p
}

// shareStartUp has the child's init functions read what this process's did. If
// those name temporary files after that, the child gets a folder to itself, which tidy removes.
func shareStartUp(cmd *exec.Cmd, job Job) (tidy func(), err error) {
	own := startup.Own()
	wanted := own.Seed
	if q := job.Question; q != nil {
		wanted = cmp.Or(q.StartUp, wanted)
	}
	cmd.Env = append(cmd.Env, protocol.EnvStartUp+"="+own.ForChild(wanted))
	if !own.UsesTemp {
		return func() {}, nil
	}
	dir, err := os.MkdirTemp("", "")
	cmd.Env = append(cmd.Env, "TMPDIR="+dir, "TMP="+dir)
	return func() { _ = os.RemoveAll(dir) }, err
}

// arguments returns a child's command line, given the parent's and the operands
// at its end. The child's flags go after the parent's, which they override.
func arguments(parent, operands []string, test string) []string {
	flags := parent[:len(parent)-min(len(operands), len(parent))]
	var separator []string
	if last := len(flags) - 1; last >= 0 && flags[last] == "--" {
		flags, separator = flags[:last], flags[last:]
	}
	return slices.Concat(flags, []string{"-test.run=" + protocol.RunPattern(test)}, childFlags, separator, operands)
}
