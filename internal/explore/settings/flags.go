package settings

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

// simFlag is a -sim flag and the variable that stands in for it.
type simFlag struct {
	variable, usage string
	apply           func(s *Settings, text string) error
}

// simFlags are applied in this order: -sim.time lifts the limit on runs unless -sim.runs has set one.
var simFlags = []simFlag{
	{protocol.EnvSeed, "replay this `seed` or seed file instead of exploring", func(s *Settings, text string) error {
		s.Seed = text
		return nil
	}},
	{protocol.EnvRuns, "explore `n` schedules in each simulation", func(s *Settings, text string) (err error) {
		s.Long, s.HasRuns = true, true
		s.Runs, err = parsePositive(text)
		return err
	}},
	{protocol.EnvTime, "explore each simulation for this `duration`", func(s *Settings, text string) (err error) {
		s.Time, err = parseDuration(text)
		if s.Time > 0 && !s.Long {
			s.Runs = unlimitedRuns
			s.Long = true
		}
		return err
	}},
	{protocol.EnvWorkers, "explore in `n` processes (default: all cores, when -sim.runs or -sim.time asks for a long exploration)", func(s *Settings, text string) (err error) {
		s.Workers, err = parsePositive(text)
		return err
	}},
	{protocol.EnvBase, "derive the seeds from this `seed` instead of a random one", func(s *Settings, text string) (err error) {
		s.HasBase = true
		s.Base, err = seedfile.ParseSeed(text)
		return err
	}},
	{protocol.EnvStalls, "let up to this `duration` pass while goroutines could run", func(s *Settings, text string) (err error) {
		s.Stalls, err = parseDuration(text)
		return err
	}},
	{protocol.EnvFresh, "give each run, and each life of a node, its own package-level variables", func(s *Settings, text string) error {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		s.Fresh = on || s.Fresh && !s.Adopted // a test that has the option needs it
		return nil
	}},
	{protocol.EnvSeeds, "save new seed files in this `folder`, and replay those in it too (default: testdata/seeds)", func(s *Settings, text string) error {
		s.SeedsDir = text
		return nil
	}},
	{protocol.EnvCorpus, "begin from the runs that earlier searches kept in this `folder`, and keep this one's there", func(s *Settings, text string) error {
		s.CorpusDir = text
		return nil
	}},
	{protocol.EnvShard, "explore only share `i/n` of the seeds, counting from 0", func(s *Settings, text string) (err error) {
		s.Shard, err = protocol.ParseShard(text)
		return err
	}},
	{protocol.EnvShrink, "shrink a failure for at most this `duration` (default: 5s to 2m, by the cost of a run)", func(s *Settings, text string) (err error) {
		s.ShrinkTime, err = parseDuration(text)
		s.NoShrink = s.ShrinkTime == 0
		return err
	}},
	{protocol.EnvStuck, "give up on a goroutine that computes or waits for this `duration` without a scheduling point (default 5s; 0 for never)", func(s *Settings, text string) (err error) {
		s.Stuck, err = parseDuration(text)
		return err
	}},
}

func (f simFlag) name() string {
	return "sim." + strings.ToLower(strings.TrimPrefix(f.variable, "SIM_"))
}

// flagValues holds the registered flags by variable. It is empty outside a test binary.
var flagValues = map[string]*string{}

func init() {
	if !testing.Testing() {
		return
	}
	for _, f := range simFlags {
		usage := f.usage + "; also $" + f.variable
		switch {
		case flag.Lookup(f.name()) != nil:
		case f.variable == protocol.EnvFresh: // it needs no value
			value := new(string)
			flagValues[f.variable] = value
			flag.BoolFunc(f.name(), usage, func(text string) error {
				*value = text
				return nil
			})
		default:
			flagValues[f.variable] = flag.String(f.name(), "", usage)
		}
	}
}

func (s *Settings) applyFlags() error {
	for _, f := range simFlags {
		source, text := f.variable, os.Getenv(f.variable)
		if value := flagValues[f.variable]; value != nil && *value != "" {
			source, text = "-"+f.name(), *value
		}
		text = strings.TrimSpace(text)
		if text == "" {
			continue
		}
		if err := f.apply(s, text); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
	}
	return nil
}

func parsePositive(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a whole number above 0", text)
	}
	return n, nil
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a duration such as 500ms or 2m", text)
	}
	return d, nil
}
