//go:build !race

package runtime

//go:nosplit
func raceread(addr uintptr) { simAccess(simOpRead, addr) }

//go:nosplit
func racewrite(addr uintptr) { simAccess(simOpWrite, addr) }

//go:nosplit
func racereadrange(addr, size uintptr) { simAccessRange(addr, size, false) }

//go:nosplit
func racewriterange(addr, size uintptr) { simAccessRange(addr, size, true) }

//go:nosplit
func racefuncenter(pc uintptr) {}

//go:nosplit
func racefuncexit() {}

const SimRaceEnabled = false

func SimClaimRaces() int { return 0 }
func SimNewRaces() int   { return 0 }

func SimReportRacesTo(fd uintptr) {}

func simRaceEnterCallers() {}
