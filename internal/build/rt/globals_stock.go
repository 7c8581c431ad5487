//go:build !racelab

package rt

import "unsafe"

// Outsider is a goroutine of the process that is not in the world.
type Outsider struct {
	G         unsafe.Pointer
	Ordinal   uint64 // its place among the go statements and timers outside the world
	Test      uint64 // the Ordinal of the test's goroutine that it descends from; 0 for init's and TestMain's
	Mine      bool   // that is the caller's test too
	State     int
	Reason    string // Go's name for its wait
	Creator   uintptr
	Stack     []uintptr
	Waits     []Wait
	Internals []unsafe.Pointer // the runtime's records of it
}

// Wait is a channel, a Cond or a semaphore. Zeroing its queue, if it has one, hides its waiters.
type Wait struct {
	Object    unsafe.Pointer
	Queue     unsafe.Pointer
	QueueSize uintptr
}

// Timer is a time.Timer or a time.Ticker. It has a Channel or a Func.
type Timer struct {
	Handle        unsafe.Pointer
	Channel       unsafe.Pointer
	Func          unsafe.Pointer // a closure
	Ordinal, Test uint64         // as an Outsider's
	When          int64          // 0 unless it is pending in real time
	Span, Period  int64          // that it was last set for
}

// Stopped calls f while no other goroutine runs and the collector is idle. f may allocate, and must not block.
func Stopped(f func()) {}

// Sections visits the memory that holds variables. The mask, unless nil, has a bit set for each word that is a pointer.
func Sections(visit func(start unsafe.Pointer, size uintptr, mask *byte)) {}

// Object returns the heap object that p points into, or nil.
func Object(p uintptr) (start unsafe.Pointer, size uintptr) {
	return absent[unsafe.Pointer](), absent[uintptr]()
}

// Pointers visits the offsets of a heap object's pointers, in order.
func Pointers(object unsafe.Pointer, visit func(offset uintptr)) {}

// Reserve returns zeroed memory that the collector neither scans nor counts, or nil.
func Reserve(size uintptr) unsafe.Pointer { return absent[unsafe.Pointer]() }

// Unreserve undoes Reserve.
func Unreserve(start unsafe.Pointer, size uintptr) {}

// ReturnCoroutines puts each iter.Pull that a run has taken from outside the world back there.
func ReturnCoroutines() {}

// CopyGoroutine makes a goroutine of the world that has not run yet a copy of a
// frozen, Copyable one. The copy sends CallCopied, and begins the same wait.
func CopyGoroutine(to, from unsafe.Pointer) {}

// CopyTimer returns a timer of the world that does what t would, and takes over
// its channel. It is due after span, or stopped if that is 0.
func CopyTimer(t Timer, span int64) unsafe.Pointer { return absent[unsafe.Pointer]() }

// NextTimerOwner returns who set the timer that NextTimer has just found.
func NextTimerOwner() *Task { return absent[*Task]() }

// The functions below may be called only inside Stopped.

// StackPointers visits the live pointers that lead out of a parked goroutine's stack.
func StackPointers(g unsafe.Pointer, visit func(p uintptr)) {}

// Specials visits each object that has a finalizer, with that function, and the cell behind each weak pointer, with 0.
func Specials(visit func(object, finalizer uintptr)) {}

// Mapped visits the private, anonymous memory that the program has mapped for itself on Linux.
func Mapped(func(start unsafe.Pointer, size uintptr)) {}

// HoldMemory keeps the runtime from writing to the program's objects, and puts off its finalizers and cleanups.
func HoldMemory() {}

// ReleaseMemory undoes HoldMemory.
func ReleaseMemory() {}

// Outsiders lists the process's other goroutines, without the runtime's own.
func Outsiders() []Outsider { return absent[[]Outsider]() }

// Freeze keeps a goroutine that waits from running again until Thaw.
func Freeze(g unsafe.Pointer) {}

// Thaw undoes Freeze.
func Thaw(g unsafe.Pointer) {}

// Timers lists the real timers that would fire by themselves.
func Timers() []Timer { return absent[[]Timer]() }

// TimerAt describes a heap object, if it is a timer.
func TimerAt(object unsafe.Pointer, size uintptr) (Timer, bool) {
	return absent[Timer](), absent[bool]()
}

// PauseTimer keeps a real timer from firing until ResumeTimer.
func PauseTimer(t Timer) {}

// ResumeTimer undoes PauseTimer.
func ResumeTimer(t Timer) {}
