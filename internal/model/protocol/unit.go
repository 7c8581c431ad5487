package protocol

// A unit is an adopted test, subtest or Ginkgo spec that has a search of its own.

// Selection says what a unit's runs include, besides the unit and the parents that lead to it.
type Selection struct {
	Run, Skip string `json:",omitempty"` // the patterns that choose among its subtests
	With      string `json:",omitempty"` // the tests and subtests that it relies on, separated by spaces
}

// Unit says how to explore the one that -test.run names.
type Unit struct {
	Selection
	Users  Selection // the patterns as the user gave them
	Divide bool      // if it has subtests, name them rather than explore them, unless that gains nothing
}

// Subtest is one that a run came to.
type Subtest struct {
	Name    string
	With    string `json:",omitempty"` // see Selection
	Skipped bool   `json:",omitempty"`
	IsSpec  bool   `json:",omitempty"` // of Ginkgo, whose suites are explored only spec by spec
}

// Luck is what a run takes from its noise.
type Luck uint8

const (
	MapOrder Luck = 1 << iota
	RandomNumbers
)

// HostTest is the only test of a process that has EnvHost. It explores each unit that it is asked to.
const HostTest = "TestRacelabHost"

// Request asks a host for one unit.
type Request struct {
	Test string
	Env  []string // holds until the unit's end
}

// HostMarker begins the line of a host's output that follows a unit. HostGoesOn ends it,
// unless the unit may have changed the process.
const HostMarker, HostGoesOn = "\x00racelab host:", " next"
