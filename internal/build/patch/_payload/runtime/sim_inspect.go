package runtime

// What the engine reads to describe a run.

import "unsafe"

// SimFrames lists the calls at a return address, innermost first. Unlike
// CallersFrames it keeps wrappers, whether or not anything was inlined in them.
func SimFrames(pc uintptr, visit func(function, file string, line int)) {
	if f := findfunc(pc - 1); f.valid() {
		for u, frame := newInlineUnwinder(f, pc-1); frame.valid(); frame = u.next(frame) {
			file, line := u.fileLine(frame)
			visit(funcNameForPrint(u.srcFunc(frame).name()), file, line)
		}
	}
}

func SimIntruded() bool { return simWorld.intruded.Load() }

func SimIntruder() (*SimTask, []uintptr) {
	return simWorld.victim.ptr().simTask, simWorld.intruder[:simWorld.intruderLen]
}

// SimCallers returns the stack of a task that is not running.
func SimCallers(t *SimTask, pcs []uintptr) (n int) {
	gp := (*g)(t.G)
	systemstack(func() {
		for !castogscanstatus(gp, _Gwaiting, _Gscanwaiting) { // keeps the collector from moving the stack
			if s := readgstatus(gp) &^ _Gscan; s != _Gwaiting {
				return
			}
			osyield()
		}
		n = gcallers(gp, 0, pcs)
		casfrom_Gscanstatus(gp, _Gscanwaiting, _Gwaiting)
	})
	return n
}

func SimEntry(t *SimTask) uintptr { return (*g)(t.G).startpc }

// SimWaiting says what a task is parked on: Go's name for it, and whether that
// includes a timer, or a channel made outside the world.
func SimWaiting(t *SimTask) (reason string, timer, foreign bool) {
	gp := (*g)(t.G)
	for s := gp.waiting; s != nil && s.c.get() != nil; s = s.waitlink {
		c := s.c.get()
		timer = timer || c.timer != nil && c.timer.when > 0
		foreign = foreign || c.bubble == nil
	}
	return gp.waitreason.String(), timer || gp.waitreason == waitReasonSleep, foreign
}

// SimComputing reports, to a goroutine outside the world, whether the task that
// holds the token is running Go code or waits only for a processor.
func SimComputing() bool {
	gp := (*g)(Sim.Task.G)
	if gp == nil {
		return false
	}
	status := readgstatus(gp) &^ _Gscan
	return status == _Grunning || status == _Grunnable || status == _Gpreempted
}

// SimWeakHandle returns a word that the collector sets to 0 before it gives the
// memory at p to another object. It returns nil if p is not in the heap.
func SimWeakHandle(p unsafe.Pointer) *uintptr {
	if spanOfHeap(uintptr(p)) == nil {
		return nil
	}
	base, _, _ := findObject(uintptr(p), 0, 0) // one handle serves all of an array
	return (*uintptr)(unsafe.Pointer(getOrAddWeakHandle(add(p, base-uintptr(p)))))
}

func SimHeapBytes() uint64 { return gcController.heapLive.Load() }

// simPrintSeed blames the run's seed for a crash on gp, unless that is a goroutine
// outside the world, such as the one that enforces go test -timeout.
func simPrintSeed(gp *g) {
	onSystemStack := gp.goid == 0
	if simRunning && Sim.CrashNote != "" && (simIn(gp) || onSystemStack) {
		var seed [16]byte
		for i := range seed {
			seed[i] = "0123456789abcdef"[Sim.Seed>>(60-4*i)&15]
		}
		print("\n", Sim.CrashNote)
		gwrite(seed[:]) // making a string could panic, which the compiler forbids here
		print("\n")
	}
}

func SimEdges() []byte {
	start, end := unsafe.Pointer(&__start___sancov_cntrs), unsafe.Pointer(&__stop___sancov_cntrs)
	return unsafe.Slice((*byte)(start), uintptr(end)-uintptr(start))
}

func SimFunctions(visit func(name string, code []byte)) {
	m := &firstmoduledata
	for i, entry := range m.ftab[:len(m.ftab)-1] {
		f := funcInfo{(*_func)(unsafe.Pointer(&m.pclntable[entry.funcoff])), m}
		visit(funcname(f), unsafe.Slice((*byte)(unsafe.Pointer(f.entry())), m.ftab[i+1].entryoff-entry.entryoff))
	}
}
