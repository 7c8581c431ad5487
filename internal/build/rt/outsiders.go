package rt

// The states of an Outsider.
const (
	Busy      = iota // it can run, or waits only for the runtime
	Locking          // it waits for a Mutex or an RWMutex
	InSyscall        // or in C code
	Parked           // on the network, in a coroutine, or with a stack that cannot be copied
	Copyable         // it waits for a channel, a Cond or a WaitGroup, or sleeps
	Ended            // it is blocked for good
)
