//go:build !race

package runtime

//go:nosplit
func raceread(addr uintptr) { simAccess(simOpRead, addr) }

//go:nosplit
func racewrite(addr uintptr) { simAccess(simOpWrite, addr) }

// The rest must neither yield nor grow the stack: the compiler calls them while
// a slot that it marks as live may still hold garbage.

//go:nosplit
func racereadrange(addr, size uintptr) {
	if gp := getg(); simIn(gp) && gp.simQuiet == 0 && addr-gp.stack.lo >= gp.stack.hi-gp.stack.lo {
		Sim.Copied = true
	}
}

//go:nosplit
func racewriterange(addr, size uintptr) {
	if gp := getg(); simIn(gp) && addr-gp.stack.lo >= gp.stack.hi-gp.stack.lo {
		Sim.Wrote, Sim.Copied = true, true
	}
}

//go:nosplit
func racefuncenter(pc uintptr) {}

//go:nosplit
func racefuncexit() {}

const SimRaceEnabled = false

func SimClaimRaces() int { return 0 }
func SimNewRaces() int   { return 0 }

func SimReportRacesTo(fd uintptr) {}

func simRaceEnterCallers() {}
