package rt

import "unsafe"

// RaceRelease orders what the caller has done before a later RaceAcquire of p.
func RaceRelease(p unsafe.Pointer) {
	if RaceEnabled {
		Release(nil, p)
	}
}

// RaceAcquire is the other half of RaceRelease.
func RaceAcquire(p unsafe.Pointer) {
	if RaceEnabled {
		Acquire(p)
	}
}
