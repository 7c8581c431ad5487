package trace

// Feature is something that a world replaces or refuses.
type Feature uint8

const (
	LockOSThread Feature = iota
	Finalizers
	WeakPointers
	Signals
	RealFiles
	Subprocess
	OutsideTimer
	Statistics
	UnseenFiles
	NumFeatures
)

// Features is a set of them.
type Features uint16

// Add puts f in the set.
func (s *Features) Add(f Feature) { *s |= 1 << f }

// Has reports whether f is in the set.
func (s Features) Has(f Feature) bool { return s&(1<<f) != 0 }
