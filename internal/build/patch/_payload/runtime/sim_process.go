package runtime

// What the runtime would say of the whole process, the engine says of the simulated one.

import (
	"internal/abi"
	"internal/bytealg"
	"internal/profilerecord"
	"internal/stringslite"
	"unsafe"
)

// RacelabProcess is set by racelab's package process, which documents it.
var RacelabProcess interface {
	MemStats() MemStats
	Metric(name string) uint64
	Collect() bool
	SetGCPercent(percent int) int
	SetMemoryLimit(limit int64) int64
	NumThreads() int
	NumGoroutine() int
	CallingC()
	Dump(all bool) string
	Stacks() (goroutines []unsafe.Pointer, stacks [][]uintptr)
}

// simProgram reports whether the caller runs in a simulated process. The engine's
// own work uses the real one.
//
//go:linkname simProgram
//go:nosplit
func simProgram() bool {
	gp := getg()
	return simIn(gp) && gp.simQuiet == 0 && gp == gp.m.curg && RacelabProcess != nil
}

// simInitLibraryFirst lets an adopted binary's engine, which is part of the standard
// library there, confine the process before any of the user's packages is initialised.
func simInitLibraryFirst(tasks []*initTask) {
	var library []*initTask
	adopted := false
	own := findfunc(abi.FuncPCABIInternal(doInit))
	ownFile, _ := funcline(own, own.entry())
	root, _ := stringslite.CutSuffix(ownFile, "runtime/proc.go") // empty under -trimpath
	for _, t := range tasks {
		f := findfunc(*(*uintptr)(add(unsafe.Pointer(t), unsafe.Sizeof(*t))))
		file, _ := funcline(f, f.entry())
		pkg := funcpkgpath(f)
		top, _, _ := stringslite.Cut(pkg, "/")
		inRoot := stringslite.HasPrefix(file, root) || bytealg.IndexByteString(file, '/') < 0 // or generated
		if inRoot && stringslite.Index(" "+SimStdRoots+" ", " "+top+" ") >= 0 {
			library = append(library, t)
			adopted = adopted || stringslite.HasPrefix(pkg, simAdoptedRoot)
		}
	}
	if adopted {
		doInit(library)
	}
}

func SimCreator(t *SimTask) uintptr { return (*g)(t.G).gopc }

// simMetrics keeps the kinds and buckets that Go gave, and replaces the readings.
func simMetrics(samples unsafe.Pointer, n int) {
	for i := range n {
		switch s := &unsafe.Slice((*metricSample)(samples), n)[i]; s.value.kind {
		case metricKindUint64:
			s.value.scalar = RacelabProcess.Metric(s.name)
		case metricKindFloat64:
			s.value.scalar = 0
		case metricKindFloat64Histogram:
			clear((*metricFloat64Histogram)(s.value.pointer).counts)
		}
	}
}

// simGCStats lists the pauses, latest first, then their ends, then three totals.
func simGCStats(out *[]uint64) {
	m := RacelabProcess.MemStats()
	size := uint32(len(m.PauseNs))
	n := min(m.NumGC, size)
	list := (*out)[:2*n+3]
	for i := range n {
		at := (m.NumGC - 1 - i) % size
		list[i], list[n+i] = m.PauseNs[at], m.PauseEnd[at]
	}
	list[2*n], list[2*n+1], list[2*n+2] = m.LastGC, uint64(m.NumGC), m.PauseTotalNs
	*out = list
}

func simThreadProfile(room int, add func(profilerecord.StackRecord)) (int, bool) {
	n := RacelabProcess.NumThreads()
	if n > room {
		return n, false
	}
	for range n {
		add(profilerecord.StackRecord{})
	}
	return n, true
}

func simGoroutineProfile(records []profilerecord.StackRecord, labels []unsafe.Pointer) (int, bool) {
	goroutines, stacks := RacelabProcess.Stacks()
	if len(stacks) > len(records) {
		return len(stacks), false
	}
	for i, stack := range stacks {
		records[i].Stack = stack
		if len(labels) == len(records) {
			labels[i] = (*g)(goroutines[i]).labels
		}
	}
	if raceenabled {
		raceacquire(unsafe.Pointer(&labelSync))
	}
	return len(stacks), true
}
