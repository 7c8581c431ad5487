package process

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// numSignals is one more than the highest number that any system uses.
const numSignals = 65

// action is what a signal does to a Go program that has not asked for it.
type action uint8

const (
	nothing   action = iota
	terminate        // with 128 and the signal's number, as a shell reports it
	abort            // with abortCode
	suspend
	kill   // whatever the program asked for
	freeze // suspend, whatever the program asked for
	thaw
)

// abortCode is what Go's runtime exits with after it has dumped its stacks.
const abortCode = 2

// signalSet has bit n-1 for signal n.
type signalSet uint64

// setOf returns the set of some signals, or of all if none is given.
func setOf(list ...os.Signal) (set signalSet) {
	if len(list) == 0 {
		return ^set
	}
	for _, sig := range list {
		if Valid(sig) {
			set |= 1 << (sig.(syscall.Signal) - 1)
		}
	}
	return set
}

// Valid reports whether sig is one of the system's signals.
func Valid(sig os.Signal) bool {
	n, ok := sig.(syscall.Signal)
	return ok && n > 0 && n < numSignals
}

// signals is what one process has asked of package signal.
type signals struct {
	listeners []listener // in order of their first Notify
	ignored   signalSet
	pending   signalSet // came while it was paused
}

type listener struct {
	c     chan<- os.Signal
	wants signalSet
}

// point lets a signal arrive just before a change of handlers, and a handler change just before a signal.
func point(w *sched.World) { w.Point(trace.OpNode, nil) }

// Notify is signal.Notify.
func (osHooks) Notify(c chan<- os.Signal, list []os.Signal) {
	point(sched.Current())
	_, p := enter()
	defer rt.Leave()
	s, set := &p.signals, setOf(list...)
	i := slices.IndexFunc(s.listeners, func(l listener) bool { return l.c == c })
	if i < 0 {
		i = len(s.listeners)
		s.listeners = append(s.listeners, listener{c: c})
	}
	s.listeners[i].wants |= set
	s.ignored &^= set
	rt.RaceRelease(unsafe.Pointer(s))
}

// Stop is signal.Stop.
func (osHooks) Stop(c chan<- os.Signal) {
	point(sched.Current())
	_, p := enter()
	defer rt.Leave()
	s := &p.signals
	s.listeners = slices.DeleteFunc(s.listeners, func(l listener) bool { return l.c == c })
	rt.RaceAcquire(unsafe.Pointer(&s.ignored)) // the caller may now close c
}

// Reset is signal.Reset, or signal.Ignore. As in Go, only Notify undoes Ignore.
func (osHooks) Reset(list []os.Signal, ignore bool) {
	point(sched.Current())
	_, p := enter()
	defer rt.Leave()
	s, set := &p.signals, setOf(list...)
	for i := range s.listeners {
		s.listeners[i].wants &^= set
	}
	if ignore {
		s.ignored |= set
	}
	rt.RaceAcquire(unsafe.Pointer(&s.ignored))
}

// Ignored is signal.Ignored.
func (osHooks) Ignored(sig os.Signal) bool {
	_, p := look()
	defer rt.Leave()
	return p != nil && p.signals.ignored&setOf(sig) != 0
}

// Signal sends a valid signal to a process that has not ended. It does not
// return to a goroutine that the signal ends. The caller is not inside Enter.
func Signal(life *sched.Life, sig syscall.Signal) { send(life, sig, defaultActions[sig]) }

// BrokenPipe follows a write of the caller's that got EPIPE. The caller is not inside Enter.
func BrokenPipe() {
	_, p := look()
	wanted := p != nil && slices.ContainsFunc(p.signals.listeners, func(l listener) bool { return l.wants&setOf(syscall.SIGPIPE) != 0 })
	rt.Leave()
	if wanted {
		Signal(p.life, syscall.SIGPIPE)
	}
}

// BrokenPipe is that for an os.File.
func (osHooks) BrokenPipe() { BrokenPipe() }

// Resume lets a paused node go on, and gives it the signals that have waited, one of each.
func Resume(w *sched.World, n *sched.Node) {
	w.Resume(n)
	rt.Enter()
	life, pending := n.Life(), signalSet(0)
	if p, ok := life.Record.(*Process); ok {
		pending, p.signals.pending = p.signals.pending, 0
	}
	rt.Leave()
	for sig := syscall.Signal(1); pending != 0 && sig < numSignals && !life.Ended(); sig++ {
		if pending&setOf(sig) != 0 {
			Signal(life, sig)
		}
	}
}

// send takes what the signal does if the process has not asked for it.
func send(life *sched.Life, sig syscall.Signal, act action) {
	ps, _ := enter()
	s, set := &ps.of(life).signals, setOf(sig)
	ps.w.Mix(choice.Mix(uint64(pidOf(life))<<8 | uint64(sig)))
	if life != nil && life.Node.Paused() && act != kill && act != thaw {
		if act != suspend && act != freeze { // which SIGCONT would discard
			s.pending |= set
		}
		rt.Leave()
		return
	}
	if ps.w.Observed() {
		ps.w.Log(trace.OpLog, fmt.Sprintf("%s gets signal %d (%v)", nameOf(life), sig, sig))
	}
	var channels []chan<- os.Signal
	for _, l := range s.listeners {
		if l.wants&set != 0 && act != kill && act != freeze {
			channels = append(channels, l.c)
		}
	}
	handled := len(channels) > 0 || s.ignored&set != 0
	rt.Leave()

	// Outside Enter, so that the race detector sees the sends. The engine's are no points.
	rt.RaceAcquire(unsafe.Pointer(s))
	for _, c := range channels {
		select {
		case c <- sig:
		default:
		}
	}
	rt.RaceRelease(unsafe.Pointer(&s.ignored))
	if !handled || act == kill || act == freeze || act == thaw {
		perform(ps.w, life, sig, act)
	}
}

func perform(w *sched.World, life *sched.Life, sig syscall.Signal, act action) {
	switch {
	case act == nothing, act == thaw && life == nil:
	case life == nil:
		w.Fail(fmt.Sprintf("the test's own process got signal %d (%v), and did not handle it", sig, sig))
		w.Pass() // the failure stands; this only stops the sender too
	case act == terminate:
		w.ExitNode(life.Node, 128+int(sig))
	case act == abort:
		w.ExitNode(life.Node, abortCode)
	case act == kill:
		w.Crash(life.Node)
	case act == thaw:
		Resume(w, life.Node)
	default:
		w.Pause(life.Node)
	}
}
