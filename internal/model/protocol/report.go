package protocol

import (
	"fmt"
	"time"
)

// Report is what a simulation came to.
type Report struct {
	Stats
	Outcome *Outcome      // a failing run, or the replayed one; else nil
	Steps   int           // of a replayed run
	Virtual time.Duration // of a replayed run
	Notes   []string      // worth telling even if nothing failed
}

// Failed reports whether a run failed.
func (r Report) Failed() bool { return r.Outcome != nil && r.Outcome.Failure != nil }

// SameCall reports whether both name the same simulation of the same test.
func (id Identity) SameCall(other Identity) bool {
	return id.Test == other.Test && id.Call == other.Call
}

// Hex writes a seed or a hash as events and outcomes hold it.
func Hex(n uint64) string { return fmt.Sprintf("%016x", n) }
