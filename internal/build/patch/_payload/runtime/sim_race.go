//go:build race

package runtime

import (
	"internal/abi"
	"internal/runtime/atomic"
	"internal/runtime/sys"
	"unsafe"
)

const SimRaceEnabled = true

// While a world runs, raceread, racewrite and their forms for ranges jump here.

//go:nosplit
func sim_raceread(addr uintptr) {
	simAccess(simOpRead, addr)
	racereadpc(unsafe.Pointer(addr), sys.GetCallerPC(), abi.FuncPCABIInternal(sim_raceread))
}

//go:nosplit
func sim_racewrite(addr uintptr) {
	simAccess(simOpWrite, addr)
	racewritepc(unsafe.Pointer(addr), sys.GetCallerPC(), abi.FuncPCABIInternal(sim_racewrite))
}

//go:nosplit
func sim_racereadrange(addr, size uintptr) {
	simAccessRange(addr, size, false)
	racereadrangepc1(uintptr(simAlias(unsafe.Pointer(addr))), size, sys.GetCallerPC()-1)
}

//go:nosplit
func sim_racewriterange(addr, size uintptr) {
	simAccessRange(addr, size, true)
	racewriterangepc1(uintptr(simAlias(unsafe.Pointer(addr))), size, sys.GetCallerPC()-1)
}

// Races that a run reported as its verdict are kept from package testing.
var simRaces struct {
	claimed atomic.Int64 // never more than seen; any goroutine reads it, in RaceErrors
	seen    int          // all races, claimed or not, at the last SimNewRaces; the engine's alone
}

func simRacesClaimed() int { return int(simRaces.claimed.Load()) }

// SimNewRaces returns how many races were reported since the last call.
func SimNewRaces() int {
	before := simRaces.seen
	simRaces.seen = RaceErrors() + simRacesClaimed()
	return simRaces.seen - before
}

// SimClaimRaces is SimNewRaces, and takes responsibility for them.
func SimClaimRaces() int {
	n := SimNewRaces()
	simRaces.claimed.Add(int64(n))
	return n
}

//go:cgo_import_static __sanitizer_set_report_fd
//go:linkname __sanitizer_set_report_fd __sanitizer_set_report_fd
var __sanitizer_set_report_fd byte

func SimReportRacesTo(fd uintptr) { racecall(&__sanitizer_set_report_fd, fd, 0, 0, 0) }

func simRaceEnterCallers() {
	pcs := make([]uintptr, 64)
	for callers(0, pcs) == len(pcs) {
		pcs = make([]uintptr, 2*len(pcs))
	}
	for i := callers(0, pcs) - 1; i >= 0; i-- {
		racefuncenter(pcs[i])
	}
}
