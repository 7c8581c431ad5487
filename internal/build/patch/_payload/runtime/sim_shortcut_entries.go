package runtime

// simEntries remembers functions that are not the runtime's own. Finding that out
// by name, twice for each goroutine, is a good part of a short run.
//
// A slot holds 0 or such a function, so other threads may read it without a lock.
var simEntries [64]uintptr

func simEntrySlot(gp *g) *uintptr { return &simEntries[gp.startpc>>5%uintptr(len(simEntries))] }
