package twin

import (
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// Mode names this binary's build mode for seed files: "optimised", "debug"
// (compiled with -N), "race" or "race,debug".
func Mode() string { return ownMode() }

var ownMode = sync.OnceValue(func() string {
	var race, unoptimised bool
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			switch s.Key {
			case "-race":
				race = s.Value == "true"
			case "-gcflags":
				// Only the last -gcflags is recorded. A twin's last is that of the package under test.
				unoptimised = slices.Contains(strings.FieldsFunc(s.Value, func(r rune) bool { return r == ' ' || r == '=' }), "-N")
			}
		}
	}
	switch {
	case race && unoptimised:
		return "race,debug"
	case race:
		return "race"
	case unoptimised:
		return "debug"
	}
	return "optimised"
})
