package trace

// Kind is a class of failure.
type Kind string

const (
	Assertion      Kind = "assertion"
	Panic          Kind = "panic"
	Deadlock       Kind = "deadlock"
	Leak           Kind = "leak"
	Livelock       Kind = "livelock"
	Race           Kind = "race"
	Nondeterminism Kind = "nondeterminism"
	Unreached      Kind = "unreached"
)

// Failure is the verdict on a run that went wrong.
type Failure struct {
	Kind    Kind
	Message string // complete in itself; may span lines
	Site    Site   // where it happened, if anywhere
	Stack   []Site `json:",omitempty"` // of a panic or a stuck goroutine, without engine frames
	Waits   []Wait `json:",omitempty"` // for deadlocks, leaks and livelocks; Message describes them too

	// Cause is equal for two runs that failed in the same way. It holds no
	// message text, which may contain addresses.
	Cause string
}

// Wait describes a goroutine that never finished.
type Wait struct {
	Goroutine int
	Name      string
	For       string // "lock", "receive", "spinning", ...
	Site      Site
	Holders   []Holder `json:",omitempty"`
}

// Holder is a goroutine that holds what another waits for.
type Holder struct {
	Goroutine int
	Name      string
	Since     Site
}
