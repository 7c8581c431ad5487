package explore

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
)

// Options are what a test asks for. Flags and variables override them.
type Options struct {
	Runs       int // 0 for the default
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
	Adopted    bool
	Invalid    string // why an option's argument is wrong
}

const (
	defaultRuns       = 1000
	defaultExhaustive = 1_000_000
	defaultShrinkTime = 5 * time.Second
	defaultStuck      = 5 * time.Second
)

// settings are Options with the flags and variables applied.
type settings struct {
	Options
	seed          string
	budget        time.Duration
	stuck         time.Duration
	shard, shards int
	long          bool // the command line set the budget
	uniform       bool
	mode          protocol.Mode
	breakAt       int
}

type setting struct {
	variable, usage string
	parse           func(s *settings, text string) error
}

var allSettings = []setting{
	{protocol.EnvSeed, "replay this `seed` or seed file instead of exploring", func(s *settings, text string) error {
		s.seed = text
		return nil
	}},
	{protocol.EnvRuns, "explore `n` schedules in each simulation", func(s *settings, text string) (err error) {
		s.long = true
		s.Runs, err = positive(text)
		return err
	}},
	{protocol.EnvTime, "explore each simulation for this `duration`", func(s *settings, text string) (err error) {
		if s.budget, err = duration(text); s.budget > 0 && !s.long {
			s.Runs, s.long = 1<<62, true
		}
		return err
	}},
	{protocol.EnvWorkers, "explore in `n` processes (default: all cores, when -sim.runs or -sim.time asks for a long exploration)", func(s *settings, text string) (err error) {
		s.Workers, err = positive(text)
		return err
	}},
	{protocol.EnvBase, "derive the seeds from this `seed` instead of a random one", func(s *settings, text string) (err error) {
		s.HasBase = true
		s.Base, err = seedfile.ParseSeed(text)
		return err
	}},
	{protocol.EnvStalls, "let up to this `duration` pass while goroutines could run", func(s *settings, text string) (err error) {
		s.Stalls, err = duration(text)
		return err
	}},
	{protocol.EnvShard, "explore only share `i/n` of the seeds, counting from 0", func(s *settings, text string) error {
		i, n, _ := strings.Cut(text, "/")
		shard, err := strconv.Atoi(i)
		if s.shards, _ = strconv.Atoi(n); err != nil || shard < 0 || shard >= s.shards {
			return fmt.Errorf("%q is not a share such as 0/4, with the first number below the second", text)
		}
		s.shard = shard
		return nil
	}},
	{protocol.EnvShrink, "shrink a failure for at most this `duration` (default 5s)", func(s *settings, text string) (err error) {
		s.ShrinkTime, err = duration(text)
		s.NoShrink = s.ShrinkTime == 0
		return err
	}},
	{protocol.EnvStuck, "give up on a goroutine after this real `duration` without a scheduling point (default 5s; 0 for never)", func(s *settings, text string) (err error) {
		s.stuck, err = duration(text)
		return err
	}},
}

func (s setting) flagName() string {
	return "sim." + strings.ToLower(strings.TrimPrefix(s.variable, "SIM_"))
}

var flagValues = map[string]*string{}

func init() {
	if !testing.Testing() {
		return
	}
	for _, s := range allSettings {
		if flag.Lookup(s.flagName()) == nil {
			flagValues[s.variable] = flag.String(s.flagName(), "", s.usage+"; also $"+s.variable)
		}
	}
}

func positive(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a whole number above 0", text)
	}
	return n, nil
}

func duration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a duration such as 500ms or 2m", text)
	}
	return d, nil
}

// resolve reads the variables on every call, so that go test's result cache sees them.
func resolve(opts Options) (settings, error) {
	s := settings{Options: opts, stuck: defaultStuck, shards: 1, mode: protocol.Mode(os.Getenv(protocol.EnvMode))}
	if opts.Invalid != "" {
		return s, fmt.Errorf("%s", opts.Invalid)
	}
	s.uniform = os.Getenv("RACELAB_UNIFORM") == "1"
	if s.breakAt, _ = strconv.Atoi(os.Getenv(protocol.EnvBreak)); s.breakAt > 0 {
		s.stuck = 0
	}
	for _, setting := range allSettings {
		source, text := setting.variable, os.Getenv(setting.variable)
		if value := flagValues[setting.variable]; value != nil && *value != "" {
			source, text = "-"+setting.flagName(), *value
		}
		if text = strings.TrimSpace(text); text != "" {
			if err := setting.parse(&s, text); err != nil {
				return s, fmt.Errorf("%s: %w", source, err)
			}
		}
	}
	if s.Runs == 0 {
		if s.Runs = defaultRuns; s.Exhaustive {
			s.Runs = defaultExhaustive
		}
	}
	if s.ShrinkTime == 0 {
		s.ShrinkTime = defaultShrinkTime
	}
	return s, nil
}
