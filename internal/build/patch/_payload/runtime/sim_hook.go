package runtime

// How a goroutine tells the engine what it is about to do.

import (
	"internal/goarch"
	"internal/runtime/maps"
	"internal/runtime/sys"
	"unsafe"
)

// simCall tells the engine what the caller is about to do. It returns 0 outside a world.
//
//go:linkname simCall
//go:nosplit
func simCall(op uint8, p unsafe.Pointer, n uintptr) uintptr {
	if !simIn(getg()) {
		return 0
	}
	return simHook(op, p, n)
}

//go:noinline
func simHook(op uint8, p unsafe.Pointer, n uintptr) uintptr {
	gp := getg()
	if gp.simQuiet != 0 || gp != gp.m.curg || gp.m.locks != 0 || gp.lockedm != 0 {
		return 0
	}
	SimEnter()
	frame := sys.GetCallerSP() - 2*goarch.PtrSize
	if GOARCH != "amd64" {
		frame = getfp()
	}
	n = Sim.Hook(op, noescape(p), n, unsafe.Pointer(frame))
	SimLeave()
	return n
}

// SimFrame returns the caller's frame pointer.
//
//go:noinline
func SimFrame() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(getfp())) }

// simAccess counts down plain accesses; the engine hears of the one that passes zero.
//
//go:nosplit
func simAccess(op uint8, addr uintptr) {
	switch gp := getg(); {
	case !simIn(gp) || gp.simQuiet != 0:
	case addr-gp.stack.lo >= gp.stack.hi-gp.stack.lo:
		if op == simOpWrite {
			Sim.Wrote = true
		}
		if Sim.Countdown--; Sim.Countdown < 0 {
			simHook(op, nil, addr)
		}
		if Sim.Heed != nil {
			simHeed(addr, 0, op == simOpWrite)
		}
	case Sim.Locals > 0:
		Sim.Locals--
		simHook(simCallLocal, nil, uintptr(op))
	}
}

// simAccessRange must neither yield nor grow the stack: the compiler calls it
// while a slot that it marks as live may still hold garbage.
//
//go:nosplit
func simAccessRange(addr, size uintptr, write bool) {
	if gp := getg(); simIn(gp) && gp.simQuiet == 0 && addr-gp.stack.lo >= gp.stack.hi-gp.stack.lo {
		if !raceenabled {
			Sim.Wrote, Sim.Copied = Sim.Wrote || write, true
		}
		if Sim.Heed != nil {
			simHeed(addr, size, write)
		}
	}
}

//go:nosplit
//go:noinline
func simHeed(addr, size uintptr, write bool) {
	SimEnter()
	Sim.Heed(addr, size, write, unsafe.Pointer(getfp()))
	SimLeave()
}

// SimAddress returns p, or 0 if it is on the caller's stack, which may move.
//
//go:nosplit
func SimAddress(p unsafe.Pointer) uintptr {
	if s := getg().stack; uintptr(p)-s.lo < s.hi-s.lo {
		return 0
	}
	return uintptr(p)
}

// SimIsCounter reports whether addr is one of the counters of go test -cover.
func SimIsCounter(addr uintptr) bool {
	return addr-firstmoduledata.covctrs < firstmoduledata.ecovctrs-firstmoduledata.covctrs
}

// SimIsStatic reports whether addr is in a package-level variable.
func SimIsStatic(addr uintptr) bool {
	d := &firstmoduledata
	return addr-d.data < d.edata-d.data || addr-d.bss < d.ebss-d.bss ||
		addr-d.noptrdata < d.enoptrdata-d.noptrdata || addr-d.noptrbss < d.enoptrbss-d.noptrbss
}

func SimWatchMaps(on bool) { maps.SimWatched = on }

func simPanic(v any) {
	simCall(simCallPanic, unsafe.Pointer(&v), 0)
}
