package trace

// Condition is what some runs made of one name: that of a probe, a fault or a pattern of sim.PanicIn.
type Condition struct {
	Runs    int  // in which it held, fired or struck
	IsFault bool // a run came to a fault of this name that can be turned off
	OfChaos bool // Chaos was allowed to cause it
}

// Conditions holds every name that the runs came to.
type Conditions map[string]Condition

// Add counts c in.
func (all Conditions) Add(name string, c Condition) {
	old := all[name]
	all[name] = Condition{Runs: old.Runs + c.Runs, IsFault: old.IsFault || c.IsFault, OfChaos: old.OfChaos || c.OfChaos}
}

// Merge counts the runs of other in.
func (all Conditions) Merge(other Conditions) {
	for name, c := range other {
		all.Add(name, c)
	}
}
