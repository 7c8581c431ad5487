package process

import (
	"os"
	"syscall"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
)

const (
	// bodyPid is the body's, and the nodes' follow. It is above any that Linux or
	// macOS gives out, so a call that slips past the hooks finds no real process.
	bodyPid = 5_000_000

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

// Getpid is os.Getpid.
func (syscallHooks) Getpid() int { return pidOf(sched.Current().Running().Life()) }

// Getppid is os.Getppid. The body is the parent of every node.
func (syscallHooks) Getppid() int { return parentPid(sched.Current().Running().Life()) }

func parentPid(life *sched.Life) int {
	if life == nil {
		return bodyPid - 1
	}
	return bodyPid
}

// Simulates reports whether a pid can only mean a process of the world.
func (osHooks) Simulates(pid int) bool { return simulated(pid) }

func simulated(pid int) bool { return pid == realPid || pid >= bodyPid && pid < bodyPid+mostPids }

// find returns the process that a simulated pid names, unless that has ended.
func find(w *sched.World, pid int) (life *sched.Life, alive bool) {
	if pid == realPid {
		return w.Running().Life(), true
	}
	for _, n := range w.Nodes.All() {
		if n.Up() && pidOf(n.Life()) == pid {
			return n.Life(), true
		}
	}
	return nil, pid == bodyPid
}

// Kill is syscall.Kill, if pid is simulated. Each process is a group of its own.
func (syscallHooks) Kill(pid int, sig syscall.Signal) (bool, syscall.Errno) {
	pid = max(pid, -pid)
	if pid == 0 {
		pid = realPid
	}
	if !simulated(pid) {
		return false, 0
	}
	w := sched.Current()
	point(w)
	rt.Enter()
	life, alive := find(w, pid)
	rt.Leave()
	switch {
	case sig < 0 || sig >= numSignals:
		return true, syscall.EINVAL
	case !alive:
		return true, syscall.ESRCH
	case sig != 0:
		Signal(life, sig)
	}
	return true, 0
}
