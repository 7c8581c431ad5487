package trace

// Op is what a step does. The values are hashed into traces, so new ones go last.
type Op uint8

const (
	OpStart Op = iota // a goroutine begins
	OpGo
	OpSend
	OpRecv
	OpTrySend // a select with one case and a default
	OpTryRecv
	OpClose
	OpChanLen
	OpSelect
	OpTrySelect
	OpLock
	OpTryLock
	OpUnlock
	OpWriteLock
	OpTryWriteLock
	OpWriteUnlock
	OpReadLock
	OpTryReadLock
	OpReadUnlock
	OpCondWait
	OpSignal
	OpBroadcast
	OpGroupAdd
	OpGroupWait
	OpOnce
	OpMapLoad
	OpMapStore
	OpPool
	OpLoad
	OpStore
	OpAdd
	OpSwap
	OpCompareAndSwap
	OpBitwise
	OpRead // plain memory
	OpWrite
	OpYield
	OpSpin // a long stretch of plain accesses or clock readings
	OpSleep
	OpTimer // Stop or Reset
	OpCancel
	OpContextErr
	OpSettle
	OpNode
	OpNetwork
	OpResume // a goroutine goes on after blocking, or after a go statement

	// The rest only annotate a trace. They are not scheduling points.
	OpExit
	OpTime  // the clock moved
	OpStall // the clock moved while goroutines could run
	OpFault
	OpLog
	OpDraw    // Text is "label = value"
	OpMessage // Link pairs it with its OpDelivery
	OpDelivery
	OpFail
	OpLibrary // library code waits, for what Text says
	NumOps
)

var opNames = [NumOps]string{
	OpStart: "start", OpGo: "go", OpSend: "send", OpRecv: "receive", OpTrySend: "try send",
	OpTryRecv: "try receive", OpClose: "close", OpChanLen: "channel length", OpSelect: "select",
	OpTrySelect: "select", OpLock: "lock", OpTryLock: "try lock", OpUnlock: "unlock",
	OpWriteLock: "write lock", OpTryWriteLock: "try write lock", OpWriteUnlock: "write unlock",
	OpReadLock: "read lock", OpTryReadLock: "try read lock", OpReadUnlock: "read unlock",
	OpCondWait: "cond wait", OpSignal: "cond signal", OpBroadcast: "cond broadcast",
	OpGroupAdd: "waitgroup add/done", OpGroupWait: "waitgroup wait", OpOnce: "once",
	OpMapLoad: "sync.Map load", OpMapStore: "sync.Map update", OpPool: "sync.Pool",
	OpLoad: "atomic load", OpStore: "atomic store", OpAdd: "atomic add", OpSwap: "atomic swap",
	OpCompareAndSwap: "atomic compare-and-swap", OpBitwise: "atomic and/or",
	OpRead: "read", OpWrite: "write", OpYield: "yield", OpSpin: "spin", OpSleep: "sleep",
	OpTimer: "timer stop/reset", OpCancel: "cancel", OpContextErr: "context err",
	OpSettle: "settle", OpNode: "node", OpNetwork: "network", OpResume: "resume", OpExit: "exit",
	OpTime: "time passes", OpStall: "stall", OpFault: "fault", OpLog: "log", OpDraw: "draw",
	OpMessage: "message sent", OpDelivery: "message delivered", OpFail: "fail", OpLibrary: "library call",
}

func (o Op) String() string { return opNames[o] }

// IsAccess reports whether o touches plain memory.
func (o Op) IsAccess() bool { return o == OpRead || o == OpWrite }

// IsRead reports whether o never changes its object, so that two such steps commute.
func (o Op) IsRead() bool {
	return o == OpLoad || o == OpRead || o == OpMapLoad || o == OpContextErr || o == OpChanLen
}
