package process

import (
	"math"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/events"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
)

// pipeWait is what a goroutine waits for, if the pipe was made in the world.
const pipeWait = "a pipe"

// The modes of package poll. A deadline may also be for their sum.
const (
	reading = 'r'
	writing = 'w'
)

// pipes holds the waits for real files that can be polled. The bytes go through the kernel.
type pipes struct {
	deadlines map[uintptr]map[int]time.Duration // by descriptor and mode, in the run's true time
	waits     []*wait
}

type wait struct {
	task   *sched.Task
	unlock func() // the file, which the task keeps locked while it waits
	alarm  events.Event
}

// SetDeadline sets a deadline after so many nanoseconds of the caller's clock. 0 is none.
func (syscallHooks) SetDeadline(fd uintptr, mode int, after int64) {
	ps, _ := enter()
	defer rt.Leave()
	if ps.pipes.deadlines == nil {
		ps.pipes.deadlines = map[uintptr]map[int]time.Duration{}
	}
	if ps.pipes.deadlines[fd] == nil {
		ps.pipes.deadlines[fd] = map[int]time.Duration{}
	}
	now := ps.w.Now()
	left := ps.w.Running().Node.Until(time.Now().Add(time.Duration(after)))
	for _, m := range []int{reading, writing} {
		switch {
		case mode != m && mode != reading+writing:
		case after == 0:
			delete(ps.pipes.deadlines[fd], m)
		default:
			ps.pipes.deadlines[fd][m] = now + min(left, math.MaxInt64-now)
		}
	}
	ps.w.FileUsed()
}

// Expired reports whether a deadline has passed.
func (syscallHooks) Expired(fd uintptr, mode int) bool {
	ps, _ := look()
	defer rt.Leave()
	if ps == nil {
		return false
	}
	deadline, set := ps.pipes.deadlines[fd][mode]
	return set && deadline <= ps.w.Now()
}

// AwaitFile returns when the file may be ready, or its deadline has come. If the
// caller is killed first, unlock is called for it.
func (syscallHooks) AwaitFile(fd uintptr, mode int, unlock func()) {
	ps, _ := enter()
	defer rt.Leave()
	w := ps.w
	waiting := &wait{task: w.Running(), unlock: unlock}
	if deadline, set := ps.pipes.deadlines[fd][mode]; set {
		waiting.alarm.Fire = func() { w.StopAwaitingFile(waiting.task) }
		w.Clock.After(deadline-w.Now(), &waiting.alarm)
	}
	what := trace.RealWorld
	if d := ps.files.open[fd]; d != nil && d.pipe {
		what = pipeWait
	}
	ps.pipes.waits = append(ps.pipes.waits, waiting)
	w.AwaitFile(what)
	w.Clock.Cancel(&waiting.alarm)
	ps.pipes.waits = slices.DeleteFunc(ps.pipes.waits, func(other *wait) bool { return other == waiting })
}

// forgetDead frees the files that killed goroutines were waiting for.
func (p *pipes) forgetDead(w *sched.World) {
	var left []*wait
	for _, waiting := range p.waits {
		if !waiting.task.Done() {
			left = append(left, waiting)
			continue
		}
		w.Clock.Cancel(&waiting.alarm)
		waiting.unlock()
	}
	p.waits = left
}
