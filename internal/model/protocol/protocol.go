// Package protocol is what simrun and a test binary say to each other: settings
// go in as environment variables, and events come back as JSON lines in a file.
package protocol

import (
	"time"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Mode changes what a simulation test does. With none, it explores, or replays SIM_SEED.
type Mode string

const (
	ModeList   Mode = "list"   // emit Begin, then skip the test
	ModeAll    Mode = "all"    // explore past failures, with a Found per cause; an interrupt ends it tidily
	ModeShrink Mode = "shrink" // replay SIM_SEED, then shrink it
	ModeHashes Mode = "hashes" // emit the trace hash of each run
	ModeOnce   Mode = "once"   // perform one run, and leave its variables for TestMain to check
	ModeView   Mode = "view"   // replay SIM_SEED, and look for the nearest schedule that passes

	ModeMigrate Mode = "migrate" // replay SIM_SEED and save nothing; the outcome is Exact if a new seed file of it would be
)

// EventType says which fields of an Event are set.
type EventType string

const (
	Begin     EventType = "begin"
	Progress  EventType = "progress"  // Stats, a few times a second
	Suspect   EventType = "suspect"   // Text tells of an adopted test's failing run, which is yet to be confirmed
	Late      EventType = "late"      // time ran out before an adopted test came to its end
	Found     EventType = "found"     // Outcome, with a Failure
	Replayed  EventType = "replayed"  // Outcome, with or without a Failure
	Hashes    EventType = "hashes"    // Hashes
	Shrinking EventType = "shrinking" // ModeShrink: Text describes the best run so far
	Skipped   EventType = "skipped"   // Text gives the reason
	Unadopted EventType = "unadopted" // ModeList: the test may start simulations of its own
	Divided   EventType = "divided"   // an adopted test's Subtests are to be explored, each by itself
	Undivided EventType = "undivided" // or after all, this search stands for its Subtests, at any depth
	Misuse    EventType = "misuse"    // Text gives the error
	Noted     EventType = "noted"     // Notes
	End       EventType = "end"       // Stats
)

// Event is one line of the events file.
type Event struct {
	Type    EventType
	Package string
	Test    string
	Stats   *Stats     `json:",omitempty"`
	Outcome *Outcome   `json:",omitempty"`
	Hashes  []SeedHash `json:",omitempty"`
	Text    string     `json:",omitempty"`
	Notes   []string   `json:",omitempty"`

	Subtests []Subtest `json:",omitempty"`
	Itself   bool      `json:",omitempty"` // Skipped: the test chose that, or its parent did
}

// SeedHash is the trace hash that a seed gave.
type SeedHash struct{ Seed, Hash string }

// Stats sums up an exploration so far.
type Stats struct {
	Runs       int
	Discarded  int
	Distinct   int            // trace hashes; an estimate when large
	Conditions map[string]int // runs that reached each Sometimes or Fault; 0 if only seen false
	Endings    map[string]int `json:",omitempty"` // runs that failed, by Failure.Cause
	Elapsed    time.Duration
	Exhausted  bool   // exhaustive mode tried every schedule, within Scope
	Features   int    // respects in which the corpus has a record
	LastGrowth int    // the last run to raise one
	Settled    bool   // an adopted test has nothing more to show, however long it is explored
	Saturated  bool   // or probably nothing, since its schedules only repeat
	Choiceless bool   // the runs that screened it could each go only one way
	Parallel   bool   // it is an adopted subtest that calls Parallel
	Company    string `json:",omitempty"` // the Selection.With that an adopted test was found to need
	Coverage
}

// Identity names the simulation that a run belongs to.
type Identity struct {
	Package    string // import path of the package under test
	Test       string // with subtests: "TestA/b"
	Call       int    // how many simulations the test started before this one
	GoVersion  string
	BuildMode  string
	Tags       string // build tags, comma-separated
	Instrument string // see EnvInstrument
	Adopted    bool   // an ordinary test, run by simrun --adopt
	Leaks      bool   // adopted tests: leaks are failures
	Stalls     time.Duration
	RapidSteps int
	Short      bool

	Selection `json:",omitzero"` // adopted tests

	StartUp string `json:",omitempty"` // what the program's start-up read, if anything; see package startup

	FreshGlobals  bool `json:",omitempty"`
	LifelikeClock bool `json:",omitempty"`
	MaxSteps      int  `json:",omitempty"` // the limit that a long test was given in place of the default
}

// Prelude names the runs that must come first, because the failure depends on
// state that they leave in the process.
type Prelude struct {
	WarmUps int      `json:",omitempty"` // runs of the script itself
	Seeds   []uint64 `json:",omitempty"`
}

// Outcome is one recorded run, and all that a report says about it.
type Outcome struct {
	Identity
	Seed    string       // the hex seed that first gave the run, before shrinking; empty if none did
	Rules   choice.Rules `json:",omitempty"` // the stamp of the seed file that it was read from, if any
	Script  choice.Script
	Prelude Prelude
	Hash    string
	Failure *trace.Failure
	Trace   *trace.Trace
	Passing *trace.Trace `json:",omitempty"` // ModeView

	Base           string // of the exploration that found it
	Run            int    // its place in that exploration, from 1; 0 for a replay
	PreemptionsWas int    // before shrinking
	FaultsWas      int
	Shrunk         bool
	CertainAfter   int      `json:",omitempty"` // the step that sealed the failure, if that is known
	ShrinkCut      bool     // shrinking had more to try
	SeedFile       string   // where it was saved, relative to Dir if inside it
	SeedText       string   // the seed file's text, if it could not be saved
	Dir            string   // the package's folder
	SeedReplays    bool     // Seed alone was seen to give the failure
	FileReplays    bool     // the seed file was seen to give the failure
	Exact          bool     // a replay matched the hash and the failure in its seed file
	Unconfirmed    bool     // there was no time left to try it in a fresh process
	Inconclusive   string   `json:",omitempty"` // why the failure may be the simulation's doing, or ""
	Luck           Luck     `json:",omitempty"` // what the failure needs besides its choices
	Needs          Needs    `json:",omitempty"`
	Steered        Hits     `json:",omitzero"` // of the runs that found it, if they steered away from other causes
	Args           []string // the test binary's own arguments, which a command must repeat
	Notes          []string
}
