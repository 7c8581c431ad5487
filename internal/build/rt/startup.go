package rt

// What protocol.EnvStartUp may hold in place of the words of StartUp. With anything else, start-up is Go's own.
const (
	// OwnStartUp has the real clock and pid, and new random numbers.
	OwnStartUp = "own"

	// SteadyStartUp repeats what it can without harm to ordinary tests: the numbers of
	// math/rand, and the clock modulo SteadyUnit. It replaces OwnStartUp in a binary that uses sim.Base.
	SteadyStartUp = "steady"
)

// SteadyUnit is the modulus by which math/rand.NewSource reduces its seed. In nanoseconds it is about two seconds.
const SteadyUnit = 1<<31 - 1

// Act is something that start-up did. The first four may be combined.
type Act = uint16

const (
	ReadClock Act = 1 << iota
	ReadPid
	DrewNumber
	DrewSecret

	InventedName // for a temporary file or folder, which is the next that it makes
	Wrote
	MadeFolder
	Started // a process
	Bound   // a socket
	Connected
)
