//go:build racelab

package rt

import (
	"runtime"
	"sync"
	"time"
	"unsafe"
)

// The names here are documented in stock.go.

const (
	Instrumented = true
	RaceEnabled  = runtime.SimRaceEnabled
	StdRoots     = runtime.SimStdRoots
)

type (
	Task  = runtime.SimTask
	State = runtime.SimState
	Clock = runtime.SimClock
	Fatal = runtime.SimFatal

	Finalizer = runtime.SimFinalizer
)

func Shared() *State { return &runtime.Sim }

var Frame = runtime.SimFrame

func Inside() bool                                         { return runtime.SimInside() }
func Begin(root *Task)                                     { runtime.SimBegin(root) }
func End()                                                 { runtime.SimEnd() }
func Enter()                                               { runtime.SimEnter() }
func Leave()                                               { runtime.SimLeave() }
func Blind()                                               { runtime.SimBlind() }
func IsCounter(addr uintptr) bool                          { return runtime.SimIsCounter(addr) }
func DropStoppedTimers()                                   { runtime.SimDropStoppedTimers() }
func Edges() []byte                                        { return runtime.SimEdges() }
func Functions(visit func(name string, code []byte))       { runtime.SimFunctions(visit) }
func IsStatic(addr uintptr) bool                           { return runtime.SimIsStatic(addr) }
func WatchMaps(on bool)                                    { runtime.SimWatchMaps(on) }
func AnyWoken() bool                                       { return runtime.SimAnyWoken() }
func NextWoken() (unsafe.Pointer, *Task)                   { return runtime.SimNextWoken() }
func Bind(t *Task, g unsafe.Pointer)                       { runtime.SimBind(t, g) }
func Switch(t *Task) int                                   { return runtime.SimSwitch(t) }
func Kill(t *Task) bool                                    { return runtime.SimKill(t) }
func CoroutineLive(c unsafe.Pointer) bool                  { return runtime.SimCoroutineLive(c) }
func KillCoroutine(c unsafe.Pointer)                       { runtime.SimKillCoroutine(c) }
func Abandon(pcs []uintptr) (int, bool)                    { return runtime.SimAbandon(pcs) }
func ResumeRoot()                                          { runtime.SimResumeRoot() }
func Intruded() bool                                       { return runtime.SimIntruded() }
func Intruder() (*Task, []uintptr)                         { return runtime.SimIntruder() }
func Callers(t *Task, pcs []uintptr) int                   { return runtime.SimCallers(t, pcs) }
func Entry(t *Task) uintptr                                { return runtime.SimEntry(t) }
func Creator(t *Task) uintptr                              { return runtime.SimCreator(t) }
func LocalZone() *time.Location                            { return time.RacelabLocal }
func Waiting(t *Task) (reason string, timer, foreign bool) { return runtime.SimWaiting(t) }
func Time() int64                                          { return runtime.SimTime() }
func SetTime(now int64)                                    { runtime.SimSetTime(now) }
func NextTimer() int64                                     { return runtime.SimNextTimer() }
func Fire()                                                { runtime.SimFire() }
func Release(t *Task, addr unsafe.Pointer)                 { runtime.SimRelease(t, addr) }
func Acquire(addr unsafe.Pointer)                          { runtime.SimAcquire(addr) }
func NewRaces() int                                        { return runtime.SimNewRaces() }
func ClaimRaces() int                                      { return runtime.SimClaimRaces() }
func ForgetWaiter(wg *sync.WaitGroup)                      { sync.SimForgetWaiter(wg) }
func Locked(m *sync.Mutex) bool                            { return sync.SimLocked(m) }
func ReadLocked(rw *sync.RWMutex) bool                     { return sync.SimReadLocked(rw) }

func Address(p unsafe.Pointer) uintptr                               { return runtime.SimAddress(p) }
func Frames(pc uintptr, visit func(function, file string, line int)) { runtime.SimFrames(pc, visit) }

func Unwind(t *Task) (ok, inGroup bool)    { return runtime.SimUnwind(t) }
func LastTimer(limit int64) int64          { return runtime.SimLastTimer(limit) }
func Computing() bool                      { return runtime.SimComputing() }
func WeakHandle(p unsafe.Pointer) *uintptr { return runtime.SimWeakHandle(p) }
func HeapBytes() uint64                    { return runtime.SimHeapBytes() }
func ReportRacesTo(fd uintptr)             { runtime.SimReportRacesTo(fd) }

func OfferProbes(engine any) { runtime.SimProbes = engine }

func SaveChannel(c unsafe.Pointer, limit uintptr) func() {
	saved, ok := runtime.SimSaveChannel(c, limit)
	if !ok {
		return nil
	}
	return func() { runtime.SimRestoreChannel(saved) }
}
