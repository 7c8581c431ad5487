//go:build racelab

package rt

import (
	"runtime"
	"unsafe"
)

// The names here are documented in globals_stock.go.

type (
	Outsider = runtime.SimOutsider
	Wait     = runtime.SimWait
	Timer    = runtime.SimTimer
)

func Stopped(f func())                                     { runtime.SimStopped(f) }
func Sections(visit func(unsafe.Pointer, uintptr, *byte))  { runtime.SimSections(visit) }
func Object(p uintptr) (unsafe.Pointer, uintptr)           { return runtime.SimObject(p) }
func Pointers(object unsafe.Pointer, visit func(uintptr))  { runtime.SimPointers(object, visit) }
func StackPointers(g unsafe.Pointer, visit func(uintptr))  { runtime.SimStackPointers(g, visit) }
func Specials(visit func(object, finalizer uintptr))       { runtime.SimSpecials(visit) }
func Mapped(visit func(unsafe.Pointer, uintptr))           { runtime.SimMapped(visit) }
func HoldMemory()                                          { runtime.SimHoldMemory() }
func ReleaseMemory()                                       { runtime.SimReleaseMemory() }
func Reserve(size uintptr) unsafe.Pointer                  { return runtime.SimReserve(size) }
func Unreserve(start unsafe.Pointer, size uintptr)         { runtime.SimUnreserve(start, size) }
func ReturnCoroutines()                                    { runtime.SimReturnCoroutines() }
func Outsiders() []Outsider                                { return runtime.SimOutsiders() }
func Freeze(g unsafe.Pointer)                              { runtime.SimFreeze(g) }
func Thaw(g unsafe.Pointer)                                { runtime.SimThaw(g) }
func Timers() []Timer                                      { return runtime.SimTimers() }
func TimerAt(p unsafe.Pointer, size uintptr) (Timer, bool) { return runtime.SimTimerAt(p, size) }
func PauseTimer(t Timer)                                   { runtime.SimPauseTimer(t) }
func ResumeTimer(t Timer)                                  { runtime.SimResumeTimer(t) }
func CopyGoroutine(to, from unsafe.Pointer)                { runtime.SimCopyGoroutine(to, from) }
func CopyTimer(t Timer, span int64) unsafe.Pointer         { return runtime.SimCopyTimer(t, span) }
func NextTimerOwner() *Task                                { return runtime.SimNextTimerOwner() }
