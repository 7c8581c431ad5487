//go:build !racelab

package rt

import (
	"sync"
	"time"
	"unsafe"
)

const (
	Instrumented = false // whether this binary has the patched runtime
	RaceEnabled  = false // whether it has the race detector as well
	StdRoots     = ""    // the top folders of the standard library, between spaces
)

// Task is the runtime's part of a world's goroutine.
type Task struct {
	G     unsafe.Pointer
	Noise uint64 // the state of its random numbers
	Clock *Clock // nil for true time
}

// State is shared with the runtime.
type State struct {
	// Hook runs before each operation of a world's goroutine, inside Enter.
	Hook func(op uint8, p unsafe.Pointer, n uintptr, frame unsafe.Pointer) uintptr

	// Blocked names the task to run when the running one has to wait, and Exited when it ends. Neither may block.
	Blocked func() *Task
	Exited  func() *Task

	// Heed, if set, hears of each plain access that is not to the caller's stack. Alias,
	// if set, gives the address by which the race detector is to know some memory, or 0
	// for its own. Neither may grow the stack.
	Heed  func(addr, size uintptr, write bool, frame unsafe.Pointer)
	Alias func(addr uintptr) uintptr

	Task      *Task // running now
	Tick      int64 // the time that reading the clock or setting a timer takes
	Ahead     int64 // of every wall clock
	Creep     int64 // what each reading adds to Crept
	Crept     int64 // by how much readings are ahead of the time that timers keep
	Countdown int   // plain accesses until the hook hears of one
	Readings  int   // clock readings until the hook hears of one
	Locals    int   // accesses to a goroutine's own stack that the hook is yet to hear of
	Compares  int   // the same for comparisons
	Wrote     bool  // set by each plain write
	Copied    bool  // set by each access to a whole struct or array, which the hook never hears of
	ReadClock bool  // set by each clock reading
	Armed     bool  // set by starting a channel timer, which NextTimer sees only while someone waits on it
	Due       bool  // a timer may be due already
	Periodic  bool  // the last timer to fire was a ticker
	Fired     *Task // the task that set that timer
	WokeOther bool  // set when the world signals to something outside it
	Fresh     bool  // each process has its own globals, so the hook hears of CallOwn and CallLasting
	Seed      uint64
	CrashNote string // printed before Seed if the process crashes during a run
}

// Clock is a node's clock. It read Reading at the true time Since, runs at Rate,
// and its wall clock is Offset ahead of that.
type Clock struct {
	Since, Reading, Offset int64
	Rate                   float64
	Skips                  bool // Skip may be called
}

// Read returns the monotonic reading at the true time now.
func (c *Clock) Read(now int64) int64 { return absent[int64]() }

// Span returns the true time in which the clock advances by at least d.
func (c *Clock) Span(d int64) int64 { return absent[int64]() }

// Skip moves the clock on to its next timer, if that is due before limit, while true time stands still. It returns how far.
func (c *Clock) Skip(limit int64) (skipped int64) { return absent[int64]() }

// Fatal is the text of one of package sync's fatal errors.
type Fatal string

// absent must not panic: linters would take whatever follows a call of package sim for dead code.
func absent[T any]() (zero T) { return zero }

// Shared returns the process's one State.
func Shared() *State { return absent[*State]() }

// Frame returns the caller's frame pointer.
var Frame = absent[unsafe.Pointer]

// Inside reports whether the caller belongs to a world.
func Inside() bool { return false }

// Begin makes the caller the root of a new world, as if inside Enter.
func Begin(root *Task) { absent[bool]() }

// End drops the world's timers, and makes the root an ordinary goroutine again.
func End() { absent[bool]() }

// Enter turns off the hook and the race detector for the caller. It nests.
func Enter() { absent[bool]() }

// Leave undoes Enter.
func Leave() { absent[bool]() }

// Blind hides the caller from the race detector for good.
func Blind() { absent[bool]() }

// Finalizer is a call of runtime.SetFinalizer, AddCleanup or Cleanup.Stop.
type Finalizer struct {
	Object      unsafe.Pointer // nil for Stop
	Typed, Func any            // SetFinalizer's arguments; nil if it removes one
	Cleanup     func()
	ID          uint64 // of a cleanup
	Packed      bool   // the object may share its block with others
}

// DropStoppedTimers lets go of those that linger in the world's heap.
func DropStoppedTimers() { absent[bool]() }

// Edges returns the counters that the program's own code raises at each branch that it takes. They go from 255 to 1.
func Edges() []byte { return absent[[]byte]() }

// Functions visits the machine code of each.
func Functions(visit func(name string, code []byte)) { absent[bool]() }

// IsCounter reports whether addr is a counter of go test -cover.
func IsCounter(addr uintptr) bool { return absent[bool]() }

// IsStatic reports whether addr is in a package-level variable.
func IsStatic(addr uintptr) bool { return absent[bool]() }

// WatchMaps says whether the hook is to hear of each operation on a map.
func WatchMaps(on bool) { absent[bool]() }

// AnyWoken reports whether NextWoken has something to return.
func AnyWoken() bool { return absent[bool]() }

// NextWoken returns a goroutine that became runnable, and its task unless it is new.
func NextWoken() (unsafe.Pointer, *Task) { return absent[unsafe.Pointer](), absent[*Task]() }

// Bind gives a new goroutine its task.
func Bind(t *Task, g unsafe.Pointer) { absent[bool]() }

// Switch suspends the caller and runs t. In the root, it returns why the last task stopped.
func Switch(t *Task) int { return absent[int]() }

// Kill frees a suspended task without running its defers, and reports whether it waited in a WaitGroup.
func Kill(t *Task) bool { return absent[bool]() }

// Unwind ends a suspended task's wait, and makes it call runtime.Goexit when it next runs.
// It reports whether it could, and whether the task waited in a WaitGroup.
func Unwind(t *Task) (ok, inGroup bool) { return absent[bool](), absent[bool]() }

// SaveChannel returns a function that puts back what a channel now holds. It returns
// nil for a timer's, and for one with no buffer or one of more than limit bytes.
func SaveChannel(c unsafe.Pointer, limit uintptr) func() { return absent[func()]() }

// CoroutineLive reports whether an iter.Pull was neither finished nor stopped.
func CoroutineLive(c unsafe.Pointer) bool { return absent[bool]() }

// KillCoroutine frees the suspended side of an iter.Pull.
func KillCoroutine(c unsafe.Pointer) { absent[bool]() }

// Abandon gives up on the running task, from outside the world. It returns the length of
// its stack, 0 on failure, and whether it was computing. ResumeRoot must follow.
func Abandon(pcs []uintptr) (int, bool) { return absent[int](), absent[bool]() }

// Computing reports, from outside the world, whether the running task needs only a processor to go on.
func Computing() bool { return absent[bool]() }

// ResumeRoot completes Abandon.
func ResumeRoot() { absent[bool]() }

// Intruded reports whether something outside the world woke a task.
func Intruded() bool { return absent[bool]() }

// Intruder returns that task, and the stack that woke it.
func Intruder() (*Task, []uintptr) { return absent[*Task](), absent[[]uintptr]() }

// Callers is runtime.Callers for a suspended task.
func Callers(t *Task, pcs []uintptr) int { return absent[int]() }

// Entry returns the address of a task's function.
func Entry(t *Task) uintptr { return absent[uintptr]() }

// Creator returns the address after the go statement that started a task.
func Creator(t *Task) uintptr { return absent[uintptr]() }

// LocalZone returns what time.Local is until a program changes it. In a world, that zone is UTC.
func LocalZone() *time.Location { return absent[*time.Location]() }

// Waiting returns Go's name for what a task is parked on, and whether that includes a
// timer, or a channel made outside the world.
func Waiting(t *Task) (reason string, timer, foreign bool) {
	return absent[string](), absent[bool](), absent[bool]()
}

// Time returns virtual time.
func Time() int64 { return absent[int64]() }

// SetTime moves virtual time, and fires nothing.
func SetTime(now int64) { absent[bool]() }

// NextTimer returns when the next timer is due, or 0.
func NextTimer() int64 { return absent[int64]() }

// LastTimer returns when the last timer that does not repeat is due, up to limit; or 0.
func LastTimer(limit int64) int64 { return absent[int64]() }

// Fire runs the timer that NextTimer just found.
func Fire() { absent[bool]() }

// Release orders what t (or, if nil, the caller) did before a later Acquire of addr.
// Every goroutine releases to the nil address when it ends.
func Release(t *Task, addr unsafe.Pointer) { absent[bool]() }

// Acquire is the other half of Release.
func Acquire(addr unsafe.Pointer) { absent[bool]() }

// NewRaces returns how many races the detector reported since the last call.
func NewRaces() int { return absent[int]() }

// ClaimRaces is NewRaces, and keeps those races from package testing.
func ClaimRaces() int { return absent[int]() }

// ReportRacesTo makes the detector write to a file descriptor, or on Windows a handle.
func ReportRacesTo(fd uintptr) { absent[bool]() }

// WeakHandle returns a word that the collector sets to 0 before it gives the memory
// at p to another object. It returns nil if p is not in the heap.
func WeakHandle(p unsafe.Pointer) *uintptr { return absent[*uintptr]() }

// HeapBytes returns the size of the heap, garbage included.
func HeapBytes() uint64 { return 0 }

// ForgetWaiter undoes the Wait of a killed goroutine.
func ForgetWaiter(wg *sync.WaitGroup) { absent[bool]() }

// Locked reports whether a Mutex, or the writer's side of an RWMutex, is really locked.
func Locked(m *sync.Mutex) bool { return absent[bool]() }

// ReadLocked reports whether an RWMutex really has readers.
func ReadLocked(rw *sync.RWMutex) bool { return absent[bool]() }

// Address returns p, or 0 if it is on the caller's stack, which may move.
func Address(p unsafe.Pointer) uintptr { return absent[uintptr]() }

// Frames lists the calls at a return address, innermost first, wrappers included.
func Frames(pc uintptr, visit func(function, file string, line int)) { absent[bool]() }

// OfferProbes makes the engine's side of package probe known to any copy of that package.
func OfferProbes(engine any) { absent[bool]() }
