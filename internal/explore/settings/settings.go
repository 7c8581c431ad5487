// Package settings works out what a simulation is asked to do, from the test's
// options, the environment and the flags. Each overrides the one before.
package settings

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/search/corpus"
	"github.com/racelab/racelab/internal/search/strategy"
)

// Options are what a test asks for. Zero means the default.
type Options struct {
	Runs       int
	MaxSteps   int
	MaxTime    time.Duration
	Stalls     time.Duration
	ShrinkTime time.Duration
	Workers    int
	Base       uint64
	HasBase    bool
	AllowLeaks bool
	NoShrink   bool
	NoAccesses bool
	Exhaustive bool
	Bound      int // on preemptions, in exhaustive mode; negative for none
	MustReach  []string
	PanicIn    []string
	NoFaults   []string
	Fresh      bool // each run and each life of a node has its own globals
	Lifelike   bool // the clock is
	Adopted    bool
	Model      any    // of linear.Model, for that package alone
	Invalid    string // why an option's argument is wrong
}

// DefaultExhaustive is the runs that end an exhaustive search which is too large to finish.
const DefaultExhaustive = 1_000_000

const (
	defaultRuns  = 1000            // well under a second for most tests
	defaultStuck = 5 * time.Second // longer than a loaded machine starves a process

	unlimitedRuns = math.MaxInt / 2 // leaves room to number the batches past the end
)

// Settings are Options with the variables, flags and defaults applied.
type Settings struct {
	Options
	Seed      string        // a seed or a seed file to replay instead of exploring
	Time      time.Duration // for the search; 0 for no limit
	Stuck     time.Duration // see protocol.EnvStuck
	Shard     protocol.Shard
	Long      bool   // the command line set Runs or Time
	HasRuns   bool   // it set Runs
	SeedsDir  string // "" for the default
	CorpusDir string // "" if nothing is kept between searches
	Search    strategy.Options
	Signals   corpus.Signal

	Mode  protocol.Mode
	Break int // see protocol.EnvBreak

	RaceShare *RaceShare // nil in any other search
}

// Resolve reads the variables on every call, so that go test's result cache sees them.
func Resolve(opts Options) (Settings, error) {
	if opts.Invalid != "" {
		return Settings{}, errors.New(opts.Invalid)
	}
	s := Settings{Options: opts, Stuck: defaultStuck, Shard: protocol.Unsharded}
	if err := s.applyInternalVariables(); err != nil {
		return Settings{}, err
	}
	if err := s.applyFlags(); err != nil {
		return Settings{}, err
	}
	if s.Exhaustive {
		s.Runs = cmp.Or(s.Runs, DefaultExhaustive)
	}
	s.Runs = cmp.Or(s.Runs, defaultRuns)
	if !s.HasBase {
		s.Base = rand.Uint64()
	}
	return s, nil
}

// AllCauses reports whether the search goes on past a failure, to find others.
func (s *Settings) AllCauses() bool { return s.Mode == protocol.ModeAll && !s.Exhaustive }

// applyInternalVariables reads the variables that have no flag.
func (s *Settings) applyInternalVariables() error {
	s.Mode = protocol.Mode(os.Getenv(protocol.EnvMode))
	if err := s.applySearchVariables(); err != nil {
		return err
	}
	s.Break, _ = strconv.Atoi(os.Getenv(protocol.EnvBreak)) // 0 if unset
	if s.Break > 0 {
		s.Stuck = 0 // a run may sit at its breakpoint
	}
	return nil
}
