// Package sourcetask is a Kafka Connect source task: it polls records from a
// source, hands them to an asynchronous producer, and commits the source offsets
// of those that the broker has acknowledged. It models KAFKA-13469.
//
// [Submitted] tracks the records in flight, and is usable alone.
package sourcetask

import "github.com/racelab/racelab/components/defect"

// The mistakes that a task can be built with.
const (
	// NoDrain makes the last commit without waiting for the records in flight.
	NoDrain defect.Name = "no-drain"
	// LockFreeLatch leaves the tracker's counter and latch as separate atomics.
	LockFreeLatch defect.Name = "lock-free-latch"
	// SharedDeadline puts the wait and the last commit under one deadline.
	SharedDeadline defect.Name = "shared-deadline"
)
