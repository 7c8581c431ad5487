package runtime

// What the program tells the search: the compiler's fuzzing hooks, and probes.

var (
	SimEdges  []byte
	SimProbes any
)

// SimCompared is inlined into the hooks, so that a run which does not listen pays one load.
func SimCompared(place uint, a, b uint64) {
	if Sim.Compared != nil {
		simCompared(place, a, b)
	}
}

// SimComparedText stands for two strings by how much of the longer is still to match.
func SimComparedText(place uint, a, b string) {
	if Sim.Compared == nil {
		return
	}
	const longest = 64
	same := 0
	for same < min(len(a), len(b), longest) && a[same] == b[same] {
		same++
	}
	simCompared(place, uint64(same), uint64(min(max(len(a), len(b)), longest)))
}

//go:noinline
func simCompared(place uint, a, b uint64) {
	if gp := getg(); simIn(gp) && gp.simQuiet == 0 && Sim.Compared != nil {
		SimEnter()
		Sim.Compared(place, a, b)
		SimLeave()
	}
}
