package runtime

// How the goroutines and timers outside the world are listed, and kept still.
// Every exported function here needs SimStopped.

import (
	"internal/abi"
	"internal/runtime/atomic"
	"unsafe"
)

// simOutsideG is embedded in g. simBorn sets it.
type simOutsideG struct {
	simOrdinal uint64 // counts go statements outside the world
	simTest    uint64 // the ordinal of the test's goroutine that this one descends from, or 0
	simSpan    int64  // the duration that it last asked a timer for
	simFrozen  bool   // execute must not run it
	simStalled bool   // it is frozen, and would otherwise be runnable
	simCopy    bool   // it is a new copy of a parked goroutine, and has to begin that wait again
}

// simOutsideTimer is embedded in timer.
type simOutsideTimer struct {
	simMark    uintptr // tells a time.Timer or time.Ticker from any other object
	simOrdinal uint64
	simTest    uint64
	simSpan    int64
}

var simOrdinals atomic.Uint64

func simBorn(gp, parent *g, pc uintptr) {
	gp.simOutsideG = simOutsideG{simTest: parent.simTest}
	if simIn(parent) {
		return
	}
	gp.simOrdinal = simOrdinals.Add(1)
	if creator := funcname(findfunc(pc)); len(creator) > 8 && creator[:8] == "testing." {
		gp.simTest = gp.simOrdinal
	}
}

type SimWait struct {
	Object    unsafe.Pointer
	Queue     unsafe.Pointer
	QueueSize uintptr
}

type SimOutsider struct {
	G             unsafe.Pointer
	Ordinal, Test uint64
	Mine          bool
	State         int
	Reason        string
	Creator       uintptr
	Stack         []uintptr
	Waits         []SimWait
	Internals     []unsafe.Pointer
}

func SimOutsiders() (all []SimOutsider) {
	me := getg()
	forEachGRace(func(gp *g) {
		status := readgstatus(gp) &^ _Gscan
		exists := status == _Gwaiting || status == _Grunnable || status == _Grunning || status == _Gsyscall || status == _Gpreempted
		if !exists || gp == me || gp.simDoomed || simIn(gp) || isSystemGoroutine(gp, false) {
			return
		}
		o := SimOutsider{
			G: unsafe.Pointer(gp), Ordinal: gp.simOrdinal, Test: gp.simTest, Mine: gp.simTest == me.simTest,
			State: simStateOf(gp, status), Creator: gp.gopc, Stack: make([]uintptr, 128),
			Internals: []unsafe.Pointer{unsafe.Pointer(gp)},
		}
		depth := 0
		if status != _Grunning { // which it is for a moment after a system call
			systemstack(func() { depth = gcallers(gp, 0, o.Stack) })
		}
		o.Stack = o.Stack[:depth]
		if status == _Gwaiting {
			o.Reason = gp.waitreason.String()
			for s := gp.waiting; s != nil; s = s.waitlink {
				o.Internals = append(o.Internals, unsafe.Pointer(s))
				o.Waits = append(o.Waits, simWaitOf(gp, s))
				if s.c.get() == nil { // the link then leads to other goroutines
					break
				}
			}
		}
		all = append(all, o)
	})
	return all
}

func simStateOf(gp *g, status uint32) int {
	if status == _Gsyscall {
		return simInSyscall
	}
	if status != _Gwaiting {
		return simBusy
	}
	switch gp.waitreason {
	case waitReasonChanReceive, waitReasonChanSend, waitReasonSelect, waitReasonSleep, waitReasonSyncCondWait, waitReasonSyncWaitGroupWait:
		copyable := gp._panic == nil && gp.bubble == nil && gp.syscallsp == 0
		for d := gp._defer; d != nil; d = d.link {
			copyable = copyable && !d.rangefunc
		}
		if copyable {
			return simCopyable
		}
		return simWaiting
	case waitReasonChanReceiveNilChan, waitReasonChanSendNilChan, waitReasonSelectNoCases:
		return simEnded
	case waitReasonIOWait, waitReasonCoroutine:
		return simWaiting
	}
	if gp.waitreason.isMutexWait() {
		return simLocking
	}
	return simBusy
}

func simWaitOf(gp *g, s *sudog) SimWait {
	if c := s.c.get(); c != nil {
		return SimWait{unsafe.Pointer(c), unsafe.Pointer(&c.recvq), unsafe.Offsetof(c.sendq) + unsafe.Sizeof(c.sendq) - unsafe.Offsetof(c.recvq)}
	}
	if gp.waitreason == waitReasonSyncCondWait {
		return SimWait{s.elem.get(), s.elem.get(), unsafe.Sizeof(notifyList{})}
	}
	return SimWait{Object: s.elem.get()}
}

// SimFreeze keeps a goroutine from running until SimThaw. It can still be woken.
func SimFreeze(handle unsafe.Pointer) {
	gp := (*g)(handle)
	gp.simFrozen = true
	if readgstatus(gp) == _Gsyscall {
		gp.preempt = true // so that it comes to execute when the call returns
	}
	if raceenabled {
		racereleasemergeg(gp, unsafe.Pointer(&simOrdinals))
		raceacquire(unsafe.Pointer(&simOrdinals))
	}
}

func SimThaw(handle unsafe.Pointer) {
	gp := (*g)(handle)
	if !gp.simFrozen { // it has ended since, and its memory is another's
		return
	}
	if raceenabled && readgstatus(gp) != _Gdead {
		racereleasemerge(unsafe.Pointer(&simOrdinals))
		raceacquireg(gp, unsafe.Pointer(&simOrdinals))
	}
	stalled := gp.simStalled
	gp.simFrozen, gp.simStalled = false, false
	if stalled {
		goready(gp, 0)
	}
}

// simStall takes the place of execute for a frozen goroutine.
func simStall(gp *g) {
	gp.simStalled, gp.waitreason = true, waitReasonPreempted
	casgstatus(gp, _Grunnable, _Gwaiting)
	schedule()
}

type SimTimer struct {
	Handle        unsafe.Pointer
	Channel       unsafe.Pointer
	Func          unsafe.Pointer
	Ordinal, Test uint64
	When          int64
	Span, Period  int64
}

//go:linkname simNoteSpan
func simNoteSpan(d int64) { getg().simSpan = d }

func simMarkOf(t *timeTimer) uintptr { return ^uintptr(unsafe.Pointer(t)) }

func simNewTimer(t *timeTimer) {
	t.simMark = simMarkOf(t)
	if !simActive() {
		t.simOrdinal = simOrdinals.Add(1)
	}
}

// SimTimerAt describes a heap object, if it is a time.Timer or a time.Ticker.
func SimTimerAt(object unsafe.Pointer, size uintptr) (info SimTimer, ok bool) {
	t := (*timeTimer)(object)
	if size < unsafe.Sizeof(*t) || t.simMark != simMarkOf(t) {
		return info, false
	}
	info = SimTimer{Handle: object, Ordinal: t.simOrdinal, Test: t.simTest, Span: t.simSpan, Period: t.period}
	if arg := efaceOf(&t.arg); arg._type != nil && arg._type.Kind() == abi.Chan { // isChan is false in a module for Go 1.22 or older
		info.Channel = efaceOf(&t.arg).data
	} else {
		info.Func = efaceOf(&t.arg).data
	}
	if !t.isFake {
		info.When = t.when
	}
	return info, true
}

// SimTimers lists the timers that would fire by themselves.
func SimTimers() (all []SimTimer) {
	for _, pp := range allp {
		for _, entry := range pp.timers.heap {
			object, size := SimObject(uintptr(unsafe.Pointer(entry.timer)))
			if info, ok := SimTimerAt(object, size); ok && info.When > 0 && entry.timer.state&timerZombie == 0 {
				all = append(all, info)
			}
		}
	}
	return all
}

// SimPauseTimer keeps a timer from firing, and leaves its channel as it is.
func SimPauseTimer(info SimTimer) { simMoveTimer(info, maxWhen) }

func SimResumeTimer(info SimTimer) { simMoveTimer(info, info.When) }

func simMoveTimer(info SimTimer, when int64) {
	t := &(*timeTimer)(info.Handle).timer
	t.lock()
	if t.when > 0 && !t.isFake { // or else a world has stopped it, or taken it over
		t.when = when
		if t.state&timerHeaped != 0 {
			t.state |= timerModified
			t.astate.Store(t.state)
			t.ts.updateMinWhenModified(when)
		}
	}
	t.unlock()
}
