package trace

// Op is what a step does. Its number is hashed into traces and stored in files,
// so it never changes. Its order means nothing: ask Is instead of comparing.
type Op uint8

const (
	OpStart          Op = 0 // a goroutine begins
	OpGo             Op = 1
	OpSend           Op = 2
	OpRecv           Op = 3
	OpTrySend        Op = 4 // a select with one case and a default
	OpTryRecv        Op = 5
	OpClose          Op = 6
	OpChanLen        Op = 7
	OpSelect         Op = 8
	OpTrySelect      Op = 9
	OpLock           Op = 10
	OpTryLock        Op = 11
	OpUnlock         Op = 12
	OpWriteLock      Op = 13
	OpTryWriteLock   Op = 14
	OpWriteUnlock    Op = 15
	OpReadLock       Op = 16
	OpTryReadLock    Op = 17
	OpReadUnlock     Op = 18
	OpCondWait       Op = 19
	OpSignal         Op = 20
	OpBroadcast      Op = 21
	OpGroupAdd       Op = 22
	OpGroupWait      Op = 23
	OpOnce           Op = 24
	OpMapLoad        Op = 25
	OpMapStore       Op = 26
	OpPool           Op = 27
	OpLoad           Op = 28
	OpStore          Op = 29
	OpAdd            Op = 30
	OpSwap           Op = 31
	OpCompareAndSwap Op = 32
	OpBitwise        Op = 33
	OpRead           Op = 34 // plain memory
	OpWrite          Op = 35
	OpYield          Op = 36
	OpSpin           Op = 37 // a long stretch of plain accesses or clock readings
	OpSleep          Op = 38
	OpTimer          Op = 39 // Stop or Reset
	OpCancel         Op = 40
	OpContextErr     Op = 41
	OpSettle         Op = 42
	OpNode           Op = 43
	OpNetwork        Op = 44
	OpResume         Op = 45 // a goroutine goes on after blocking, or after a go statement
	OpExit           Op = 46
	OpTime           Op = 47 // the clock moved
	OpStall          Op = 48 // the clock moved while goroutines could run
	OpFault          Op = 49
	OpLog            Op = 50
	OpDraw           Op = 51 // Text is "label = value"
	OpMessage        Op = 52 // Link pairs it with its OpDelivery
	OpDelivery       Op = 53
	OpFail           Op = 54
	OpLibrary        Op = 55 // library code waits, for what Text says
	OpSystem         Op = 56 // a call that acts on a file, a pipe or a database; Text names the function
	OpSystemRead     Op = 57
	OpCall           Op = 58 // a call that acts on an object of the standard library
	OpCallRead       Op = 59
	OpOutput         Op = 60 // a log line, or a write to standard output
	OpReturn         Op = 61 // the body or a cleanup has returned
	OpMapRead        Op = 62 // of a built-in map
	OpMapWrite       Op = 63
	OpDisk           Op = 64 // a system call on a simulated disk, unless an OpSystem stands for it
	OpDiskRead       Op = 65
	OpInvoke         Op = 66 // a call of package linear begins; Text names it

	// NumOps is the next free number.
	NumOps Op = 67
)

// Trait is a set of facts about an operation.
type Trait uint32

const (
	Annotates Trait = 1 << iota // it only annotates a trace: no scheduling point, and no step number
	Resumes                     // it only starts or continues a goroutine
	Accesses                    // it touches plain memory
	Reads                       // it never changes its object, so two such steps commute
	Polls                       // repeating it may be a way of waiting
	Idles                       // it is no evidence of progress
	HasObject                   // the hook is given the object that it acts on
	Confined                    // it touches nothing but that object
	Transfers                   // it sends or receives on one channel
	Selects                     // it acts on several channels
	Locks                       // it takes or releases a Mutex or an RWMutex
	OnRWMutex                   // that lock is an RWMutex
	Tries                       // it fails rather than waits for the lock
	Releases                    // it only lets go of the lock
	Outward                     // it acts on a node or a device, with effects that no address shows
	Calls                       // it is a call of the standard library
	Free                        // it is no work, so it does not count against the step limit
	Routine                     // it is a common one, at which a step has nothing of its own to do
)

// Family groups the operations that reach the runtime through the same packages.
type Family uint8

const (
	Direct Family = iota // through none
	Channels
	Syncs
	Atomics
	Timers
	Contexts
	AnyLibrary
	NumFamilies
)

const (
	onlyItsObject = HasObject | Confined
	idlePoll      = Polls | Idles
	routine       = onlyItsObject | Routine
	mutex         = Locks | routine | idlePoll
	libraryCall   = Calls | Free
	rwMutex       = mutex | OnRWMutex
)

// ops has a row for every number, so that the hot path checks no bounds.
var ops = [1 << 8]struct {
	traits Trait
	family Family
	name   string
}{
	OpStart:          {Resumes, Direct, "start"},
	OpGo:             {0, Syncs, "go"}, // WaitGroup.Go stands between
	OpSend:           {routine | Transfers, Channels, "send"},
	OpRecv:           {routine | Transfers, Channels, "receive"},
	OpTrySend:        {routine | Transfers | idlePoll, Channels, "try send"},
	OpTryRecv:        {routine | Transfers | idlePoll, Channels, "try receive"},
	OpClose:          {routine, Channels, "close"},
	OpChanLen:        {routine | Reads | idlePoll, Channels, "channel length"},
	OpSelect:         {Selects | Routine, Channels, "select"},
	OpTrySelect:      {Selects | Routine | idlePoll, Channels, "select"},
	OpLock:           {mutex, Syncs, "lock"},
	OpTryLock:        {mutex | Tries, Syncs, "try lock"},
	OpUnlock:         {mutex | Releases, Syncs, "unlock"},
	OpWriteLock:      {rwMutex, Syncs, "write lock"},
	OpTryWriteLock:   {rwMutex | Tries, Syncs, "try write lock"},
	OpWriteUnlock:    {rwMutex | Releases, Syncs, "write unlock"},
	OpReadLock:       {rwMutex, Syncs, "read lock"},
	OpTryReadLock:    {rwMutex | Tries, Syncs, "try read lock"},
	OpReadUnlock:     {rwMutex | Releases, Syncs, "read unlock"},
	OpCondWait:       {HasObject, Syncs, "cond wait"},
	OpSignal:         {HasObject | Routine, Syncs, "cond signal"},
	OpBroadcast:      {HasObject | Routine, Syncs, "cond broadcast"},
	OpGroupAdd:       {routine, Syncs, "waitgroup add/done"},
	OpGroupWait:      {onlyItsObject, Syncs, "waitgroup wait"},
	OpOnce:           {HasObject | Routine | idlePoll, Syncs, "once"},
	OpMapLoad:        {HasObject | Routine | Reads | idlePoll, Syncs, "sync.Map load"},
	OpMapStore:       {HasObject | Routine, Syncs, "sync.Map update"},
	OpPool:           {HasObject | Routine | idlePoll, Syncs, "sync.Pool"},
	OpLoad:           {routine | Reads | idlePoll, Atomics, "atomic load"},
	OpStore:          {routine, Atomics, "atomic store"},
	OpAdd:            {routine, Atomics, "atomic add"},
	OpSwap:           {routine | Polls, Atomics, "atomic swap"},
	OpCompareAndSwap: {routine | Polls, Atomics, "atomic compare-and-swap"},
	OpBitwise:        {routine, Atomics, "atomic and/or"},
	OpRead:           {Accesses | Confined | Reads | Polls, Direct, "read"},
	OpWrite:          {Accesses | Confined, Direct, "write"},
	OpYield:          {idlePoll, AnyLibrary, "yield"},
	OpSpin:           {idlePoll, Direct, "spin"},
	OpSleep:          {0, Timers, "sleep"},
	OpTimer:          {Routine, Timers, "timer stop/reset"},
	OpCancel:         {0, Contexts, "cancel"},
	OpContextErr:     {Routine | Reads | idlePoll, Contexts, "context err"},
	OpSettle:         {0, Direct, "settle"},
	OpNode:           {Outward, Direct, "node"},
	OpNetwork:        {Outward, Direct, "network"},
	OpResume:         {Resumes, Direct, "resume"},
	OpExit:           {Annotates, Direct, "exit"},
	OpTime:           {Annotates, Direct, "time passes"},
	OpStall:          {Annotates, Direct, "stall"},
	OpFault:          {Annotates, Direct, "fault"},
	OpLog:            {Annotates, Direct, "log"},
	OpDraw:           {Annotates, Direct, "draw"},
	OpMessage:        {Annotates, Direct, "message sent"},
	OpDelivery:       {Annotates, Direct, "message delivered"},
	OpFail:           {Annotates, Direct, "fail"},
	OpLibrary:        {Annotates, Direct, "library call"},
	OpSystem:         {libraryCall | Outward, Direct, "call"},
	OpSystemRead:     {libraryCall | Outward | idlePoll, Direct, "call"},
	OpCall:           {libraryCall, Direct, "call"},
	OpCallRead:       {libraryCall | Reads | idlePoll, Direct, "call"},
	OpOutput:         {libraryCall, Direct, "call"},
	OpReturn:         {Free, Direct, "return"},
	OpMapRead:        {Accesses | Confined | Reads | Polls, Direct, "map read"},
	OpMapWrite:       {Accesses | Confined, Direct, "map write"},
	OpDisk:           {Outward, Direct, "disk"},
	OpDiskRead:       {Outward | idlePoll, Direct, "disk read"},
	OpInvoke:         {0, Direct, "begin"},
}

func (o Op) String() string { return ops[o].name }

// Is reports whether o has any of the traits.
func (o Op) Is(traits Trait) bool { return ops[o].traits&traits != 0 }

// Family returns o's family.
func (o Op) Family() Family { return ops[o].family }
