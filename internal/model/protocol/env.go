package protocol

import (
	"fmt"
	"strconv"
	"strings"
)

// Variables that users set too. Each has a flag: SIM_SEED is -sim.seed.
const (
	EnvSeed    = "SIM_SEED" // a seed, or a seed file's path
	EnvRuns    = "SIM_RUNS"
	EnvTime    = "SIM_TIME"
	EnvWorkers = "SIM_WORKERS"
	EnvBase    = "SIM_BASE"
	EnvStalls  = "SIM_STALLS"
	EnvFresh   = "SIM_FRESH"  // true or false
	EnvSeeds   = "SIM_SEEDS"  // the folder for new seed files
	EnvCorpus  = "SIM_CORPUS" // the folder in which searches keep their best runs
	EnvShard   = "SIM_SHARD"  // see ParseShard
	EnvShrink  = "SIM_SHRINK" // the shrinker's time budget
	EnvStuck   = "SIM_STUCK"  // real time allowed between scheduling points; 0 is no limit
)

// EnvInstrument names the dependencies that are built with plain-memory points:
// import path patterns, separated by commas. It has no flag in a test binary.
const EnvInstrument = "SIM_INSTRUMENT"

// Variables that only simrun sets.
const (
	EnvEvents = "RACELAB_EVENTS" // the file that events are appended to
	EnvMode   = "RACELAB_MODE"
	EnvBreak  = "RACELAB_BREAK" // a replay calls runtime.Breakpoint before this step
	EnvLeaks  = "SIM_LEAKS"     // "1": leaks are failures in adopted tests

	EnvAim   = "RACELAB_AIM"   // a trace.Aim, as JSON
	EnvAdopt = "RACELAB_ADOPT" // "1": a binary that links package sim adopts its tests

	EnvUnit = "RACELAB_UNIT" // a Unit, as JSON
	EnvHost = "RACELAB_HOST" // "1": read one Request after another from standard input

	// EnvDeadline holds two Unix times in nanoseconds: when shrinking must end, and when all else must.
	EnvDeadline = "RACELAB_DEADLINE"

	// EnvRaceShare is set in a build with the race detector that follows a search
	// without it. It holds the causes which that search found, as a JSON array.
	EnvRaceShare = "RACELAB_RACE_SHARE"
)

// RaceShareDivisor is what such a build divides a Check's runs and time by.
const RaceShareDivisor = 4

// Variables that a test binary sets for another process of itself.
const (
	EnvJob   = "RACELAB_JOB"   // read a job from standard input
	EnvPlain = "RACELAB_PLAIN" // run adopted tests as go test would
)

// EnvStartUp says what a twin's init functions and TestMain read; see package startup.
const EnvStartUp = "RACELAB_START_UP"

// Variables for measuring and testing racelab itself.
const (
	EnvUniform  = "RACELAB_UNIFORM"  // "1": uniform random scheduling replaces the mix of strategies
	EnvStrategy = "RACELAB_STRATEGY" // the one of this name does, with no corpus
	EnvSignal   = "RACELAB_SIGNAL"   // the corpus heeds only the signal of this name, or "all"

)

// EnvRace holds the race detector's options.
const EnvRace = "GORACE"

// NoExitDelay returns an entry for a child's environment. Without it, each process
// with the race detector ends with a second's sleep.
func NoExitDelay(user string) string { return EnvRace + "=atexit_sleep_ms=0 " + user }

// RaceOptions adds to the user's value of EnvRace what makes the detector report
// a race every time, as replay and shrinking need. The user's own choices stand.
func RaceOptions(user string) string {
	options := user
	for _, name := range []string{"suppress_equal_stacks=", "suppress_equal_addresses="} {
		if !strings.Contains(options, name) {
			options = strings.TrimSpace(options + " " + name + "0")
		}
	}
	return options
}

// Shard is one of Count equal shares of an exploration. Index counts from 0.
type Shard struct{ Index, Count int }

// Unsharded is the whole exploration.
var Unsharded = Shard{Index: 0, Count: 1}

// ParseShard reads "i/n".
func ParseShard(text string) (Shard, error) {
	const bits = 31 // fits an int on every platform
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.ParseUint(first, 10, bits)
	count, countErr := strconv.ParseUint(second, 10, bits)
	if indexErr != nil || countErr != nil || index >= count {
		return Shard{}, fmt.Errorf("%q is not a share such as 0/4, with the first number below the second", text)
	}
	return Shard{Index: int(index), Count: int(count)}, nil
}
