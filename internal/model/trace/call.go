package trace

import "time"

// Call is one that a test's history recorded. It spans the steps after Begin.Step, up to End.Step.
type Call struct {
	Goroutine int
	Text      string // such as `Get("a")`
	Result    string `json:",omitempty"` // such as `= "1"` or "fails: timeout"
	Begin     Moment
	End       Moment `json:",omitzero"`  // zero if it never returned
	Blamed    bool   `json:",omitempty"` // it is one of those that cannot all be true
}

// Moment is when a call began or ended.
type Moment struct {
	Order int // among the moments of its history, from 1; several may share a step
	Step  int // the N of the last step before it
	Time  time.Duration
}
