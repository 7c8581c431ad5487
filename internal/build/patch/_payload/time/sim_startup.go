package time

import _ "unsafe"

//go:linkname simStartUpInstant runtime.simStartUpInstant
func simStartUpInstant() int64

// simReading returns t's monotonic reading. In a world, one that start-up took
// is replaced by what its wall clock had counted, which is the same in each process.
func (t *Time) simReading() int64 {
	if simActive() {
		counted := t.unixSec()*1e9 + int64(t.nsec()) - simStartUpInstant()
		if Duration(counted-t.ext).Abs() < Hour {
			return counted
		}
	}
	return t.ext
}
