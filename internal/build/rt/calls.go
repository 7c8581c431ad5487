// Package rt is the engine's view of the patched runtime.
//
// The build tag racelab selects linked.go, which forwards to the functions that
// package patch adds. Without it the same names exist and must not be called, so
// vet, gopls and linters see ordinary code.
package rt

// Call is a request to State.Hook that is not a scheduling point. The numbers
// follow those of trace.Op, which name the ones that are.
type Call uint8

const (
	CallChoose        Call = 128 + iota // which of n ready select cases?
	CallPanic                           // p points to an unrecovered panic's value, or a Fatal
	CallExit                            // os.Exit(n)
	CallClock                           // State.Readings ran out
	CallOrder                           // does user code walk this map?
	CallNotice                          // trace.Feature n is used; does user code use it?
	CallCoroutine                       // p is a new iter.Pull
	CallWeak                            // p is the target of a weak pointer
	CallAwaitFile                       // a real file is not ready; 1 means try again
	CallAwaitFileLock                   // a real file is in use; 1 means try again
	CallFileUsed                        // a real file is read, written or closed
	CallNoPoint                         // the next operation is not a scheduling point
	CallGranted                         // the next lock operation is granted already
	CallLife                            // store the caller's life of its node, or nil, at p
	CallStartFor                        // the next go statement starts its goroutine in the life p
	CallIndivisible                     // the library takes no points of its own until CallDivisible; always 1
	CallOnceBody                        // p is a sync.Once that is about to call its function; 1 means as CallIndivisible
	CallDivisible
	CallPoolHit   // the program's Pool has an item; 1 means that it is dropped
	CallMap       // p is a map, and n the kind of use
	CallOwn       // p is a timer or a semaphore; what stands in for it in this process, or 0?
	CallCopied    // a copy of a goroutine outside the world is about to begin its wait
	CallLocal     // the plain access n is to the caller's own stack; see State.Locals
	CallLasting   // the next call is of C if n is 0, and else of an iter.Pull from outside the world
	CallCompare   // the program compares two numbers or strings; see State.Compares
	CallFinalizer // p is a Finalizer; 1 means that the engine has taken it over
	CallCollect   // runtime.GC
	CallCPUs      // runtime.NumCPU if p is nil, and else runtime.GOMAXPROCS(int(n))
)

// The kinds of use of a map.
const (
	MapRead = iota
	MapWrite
	MapRange
	MapClone
)

// The kinds of atomic, which the hook gets as n. The rest are 0.
const (
	AtomicInt32 = 1 + iota
	AtomicUint32
	AtomicInt64
	AtomicUint64
	AtomicBool
	AtomicPointer
)

// Answers to a TryLock.
const (
	Granted = 1
	Denied  = 2
)

// Why Switch returned in the root.
const (
	Yielded = iota
	Blocked
	Exited
	Overflowed // the task's stack reached Go's limit
	Abandoned
)

// FirstDiskDescriptor is the least number of a file on a simulated disk. It is above
// any that Linux can give, so the real kernel answers a stray one with EBADF.
const FirstDiskDescriptor = 1 << 30

// Epoch is the Unix time in nanoseconds at which every run begins.
const Epoch int64 = 946684800e9

// Date returns the Unix time in nanoseconds that a true wall clock reads.
func Date() int64 { return Time() + Shared().Ahead + Shared().Crept }
