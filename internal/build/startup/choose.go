// Package startup makes what a test binary reads before its tests begin the same
// in another process: the wall clock, the pid and random numbers.
//
// A constant start-up would harm the binary's ordinary tests: a certificate from
// init would have expired, and a key would be no secret. So a process usually has
// its own, which a seed describes. Its children and its seed files get that seed.
package startup

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
)

// Plain leaves start-up as Go has it.
const Plain = "plain"

// Fixed is the start-up that goes with a base or a bare seed. It comes a few weeks
// before any lifelike clock's date, and has a pid that no system hands out.
var Fixed = func() string {
	const pid = 4_900_000
	instant := uint64(time.Date(2025, time.April, 1, 12, 0, 0, 0, time.UTC).UnixNano())
	return format([]uint64{instant - instant%rt.SteadyUnit, pid, 0, 0, 0})
}()

func format(words []uint64) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprintf("%x", words), "[]"), " ", "-")
}

// For returns the value of protocol.EnvStartUp for a twin with these arguments and this environment.
func For(args, environ []string) string {
	seed, base := setting(args, environ, "sim.seed", protocol.EnvSeed), setting(args, environ, "sim.base", protocol.EnvBase)
	if seed == "" && base == "" {
		return rt.OwnStartUp
	}
	file, err := seedfile.Read(seed)
	if strings.Contains(seed, "\n") {
		file, err = seedfile.Parse([]byte(seed))
	}
	switch {
	case err == nil && file.StartUp != "": // the test reports any error
		return file.StartUp
	case namesOneTest(setting(args, nil, "test.run", "")):
		return Fixed
	}
	return rt.SteadyStartUp // ordinary tests may run too
}

func namesOneTest(pattern string) bool {
	top, _, _ := strings.Cut(pattern, "/")
	name := strings.Trim(top, "^$")
	return name != "" && name == regexp.QuoteMeta(name)
}

// setting returns the last value of a flag, or else of a variable. Package flag cannot be asked yet.
func setting(args, environ []string, flag, variable string) (value string) {
	for _, entry := range environ {
		if text, ok := strings.CutPrefix(entry, variable+"="); ok {
			value = text
		}
	}
	for i, arg := range args {
		name, text, hasText := strings.Cut(arg, "=")
		switch {
		case name != "-"+flag && name != "--"+flag:
		case hasText:
			value = text
		case i+1 < len(args):
			value = args[i+1]
		}
	}
	return strings.TrimSpace(value)
}
