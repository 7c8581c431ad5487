package trace

import "slices"

// HangStep returns the number of the last step that a deadlock's goroutines took,
// if timers kept the run going after it. f may be nil.
func (f *Failure) HangStep(t *Trace) (n int, hung bool) {
	if f == nil || t == nil || f.Reason != BlockedAtLimit && f.Reason != LockCycle {
		return 0, false
	}
	for _, s := range slices.Backward(t.Steps) {
		stuck := func(w Wait) bool { return w.Blocked && w.Goroutine == s.Goroutine }
		if s.Op != OpFail && slices.ContainsFunc(f.Waits, stuck) {
			return s.N, true
		}
	}
	return 0, false
}
