package process

import (
	"fmt"
	"os"
	"syscall"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
)

const (
	// bodyPid is the body's, and the nodes' follow. It is above any that Linux or
	// macOS gives out, so a call that slips past the hooks finds no real process.
	bodyPid = 5_000_000

	// launcherPid is the body's parent's, which is alive but outside the world.
	launcherPid = bodyPid - 1

	// mostPids is more than a run has steps to start.
	mostPids = 1 << 30
)

// realPid is what code that ran before the world takes for its own.
var realPid = os.Getpid()

func pidOf(life *sched.Life) int {
	if life == nil {
		return bodyPid
	}
	return bodyPid + life.Serial
}

// Pid returns the caller's.
func Pid() int { return pidOf(sched.Current().Running().Life()) }

// ParentPid returns that of the caller's parent. The body is the parent of every node.
func ParentPid() int { return parentPid(sched.Current().Running().Life()) }

// Getpid is os.Getpid.
func (syscallHooks) Getpid() int { return Pid() }

// Getppid is os.Getppid.
func (syscallHooks) Getppid() int { return ParentPid() }

func parentPid(life *sched.Life) int {
	if life == nil {
		return launcherPid
	}
	return bodyPid
}

// Simulates reports whether a pid can only mean a process of the world.
func (osHooks) Simulates(pid int) bool { return Simulated(pid) }

// Simulated is Simulates.
func Simulated(pid int) bool { return pid == realPid || pid >= launcherPid && pid < bodyPid+mostPids }

// find returns the process that a simulated pid names, unless that has ended.
func find(w *sched.World, pid int) (life *sched.Life, alive bool) {
	if pid == realPid {
		return w.Running().Life(), true
	}
	for _, n := range w.Nodes() {
		if n.Up() && pidOf(n.Life()) == pid {
			return n.Life(), true
		}
	}
	return nil, pid == bodyPid
}

// Kill is syscall.Kill, where the engine hears of no system call, and os.Process.Signal.
func (syscallHooks) Kill(pid int, sig syscall.Signal) (bool, syscall.Errno) { return Kill(pid, sig) }

// Kill sends a signal, unless it is the harmless 0 and for a real process. Each simulated
// one is a group of its own, and may signal its children by -1. The caller is not inside Enter.
func Kill(pid int, sig syscall.Signal) (done bool, err syscall.Errno) {
	const everyone = -1
	w := sched.Current()
	if pid == 0 || pid != everyone && pid == -realGroup() {
		pid = realPid
	}
	if pid == launcherPid && sig == 0 {
		return true, 0
	}
	if pid != everyone && (pid == launcherPid || !Simulated(max(pid, -pid))) {
		if sig != 0 {
			w.Refuse(fmt.Sprintf("it sends signal %d (%v) to a real process", sig, sig))
		}
		return sig != 0, syscall.EPERM
	}
	point(w)
	rt.Enter()
	var targets []*sched.Life
	if pid == everyone {
		targets = children(w)
	} else if life, alive := find(w, max(pid, -pid)); alive {
		targets = append(targets, life)
	}
	rt.Leave()
	switch {
	case sig < 0 || sig >= numSignals:
		return true, syscall.EINVAL
	case targets == nil:
		return true, syscall.ESRCH
	}
	for _, life := range targets {
		if sig != 0 {
			Signal(life, sig)
		}
	}
	return true, 0
}

// children returns the live processes that the caller is the parent of.
func children(w *sched.World) (lives []*sched.Life) {
	for _, n := range w.Nodes() {
		if n.Up() && w.Running().Life() == nil && !n.Embedded() {
			lives = append(lives, n.Life())
		}
	}
	return lives
}
