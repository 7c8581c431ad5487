package settings

import (
	"flag"
	"os"
	"strings"
)

// OwnArguments returns the part of the command line that the test binary defines
// itself: all but the flags of package testing, racelab and rapid.
func OwnArguments() []string {
	flags, operands := splitArguments(flag.CommandLine, os.Args[1:])
	return append(flags, operands...)
}

// OwnFlags is OwnArguments without the operands.
func OwnFlags() []string {
	flags, _ := splitArguments(flag.CommandLine, os.Args[1:])
	return flags
}

// splitArguments reads args as package flag does. Asking that package would not
// do: a flag's value need not print as the text that it was given.
func splitArguments(defined *flag.FlagSet, args []string) (own, operands []string) {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && args[0] != "--" {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		length := 1
		if !hasValue && takesValue(defined.Lookup(name)) {
			length = min(2, len(args))
		}
		switch prefix, _, _ := strings.Cut(name, "."); {
		case prefix == name, prefix != "test" && prefix != "sim" && prefix != "rapid":
			own = append(own, args[:length]...)
		}
		args = args[length:]
	}
	return own, args
}

func takesValue(f *flag.Flag) bool {
	if f == nil {
		return false
	}
	asBool, ok := f.Value.(interface{ IsBoolFlag() bool })
	return !ok || !asBool.IsBoolFlag()
}
