package twin

import (
	"slices"
	"strconv"
	"strings"
)

// A goFlag is one flag of the go command. A boolean given bare has the value "true".
type goFlag struct{ name, value string }

func (f goFlag) String() string { return "-" + f.name + "=" + f.value }

// goFlags are build flags in command-line order.
type goFlags []goFlag

type flagTraits struct {
	takesValue bool
	shapesCode bool // the test binary depends on it
}

// knownFlags are the flags of go test. Any other flag belongs to the test binary.
var knownFlags = func() map[string]flagTraits {
	known := map[string]flagTraits{}
	for traits, names := range map[flagTraits]string{
		{false, true}: "asan buildvcs cover linkshared modcacherw msan race trimpath",
		{true, true}: "asmflags buildmode compiler covermode coverpkg fuzz gcflags installsuffix ldflags " +
			"mod modfile overlay pgo pkgdir tags toolexec",
		{false, false}: "a artifacts benchmem c failfast fullpath json n short v work x",
		{true, false}: "C bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile " +
			"debug-actiongraph debug-runtime-trace debug-trace exec fuzzminimizetime fuzztime gccgoflags list " +
			"memprofile memprofilerate mutexprofile mutexprofilefraction o outputdir p parallel run shuffle " +
			"skip timeout trace vet",
	} {
		for name := range strings.FieldsSeq(names) {
			known[name] = traits
		}
	}
	return known
}()

// parseGoArgs reads the arguments of go test as it does, and returns the flags
// that shape the binary and the package list.
func parseGoArgs(args []string) (flags goFlags, packages []string) {
	listClosed, maybeValue := false, false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" || arg == "-args" || arg == "--args" {
			break
		}
		if !strings.HasPrefix(arg, "-") || arg == "-" {
			switch {
			case !listClosed:
				packages = append(packages, arg)
			case !maybeValue:
				return flags, packages
			}
			maybeValue = false
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		name = strings.TrimPrefix(name, "test.")
		traits, known := knownFlags[name]
		listClosed = listClosed || !known || len(packages) > 0
		maybeValue = !known && !hasValue
		switch {
		case hasValue:
		case !traits.takesValue:
			value = "true"
		case i+1 < len(args):
			i++
			value = args[i]
		}
		if name == "coverprofile" {
			flags = append(flags, goFlag{"cover", "true"})
		} else if traits.shapesCode {
			flags = append(flags, goFlag{name, value})
		}
	}
	return flags, packages
}

// parseGOFLAGS returns the flags in a GOFLAGS value that shape the binary.
func parseGOFLAGS(value string) (flags goFlags) {
	for _, word := range splitWords(value) {
		parsed, _ := parseGoArgs([]string{word})
		flags = append(flags, parsed...)
	}
	return flags
}

// last returns the value that counts for a flag that does not accumulate.
func (flags goFlags) last(name string) string {
	for _, f := range slices.Backward(flags) {
		if f.name == name {
			return f.value
		}
	}
	return ""
}

func (flags goFlags) enabled(name string) bool {
	on, _ := strconv.ParseBool(flags.last(name))
	return on
}

func (flags goFlags) without(names ...string) goFlags {
	return slices.DeleteFunc(slices.Clone(flags), func(f goFlag) bool { return slices.Contains(names, f.name) })
}

func (flags goFlags) args() []string {
	args := make([]string, len(flags))
	for i, f := range flags {
		args[i] = f.String()
	}
	return args
}

// tags returns the build tags, which may be separated by commas or spaces.
func (flags goFlags) tags() []string {
	return splitWords(strings.ReplaceAll(flags.last("tags"), ",", " "))
}

// splitWords splits as the go command does: at spaces, with quotes allowed
// around a whole word and no escapes.
func splitWords(s string) (words []string) {
	const space = " \t\r\n"
	for s = strings.TrimLeft(s, space); s != ""; s = strings.TrimLeft(s, space) {
		var word string
		if s[0] == '"' || s[0] == '\'' {
			word, s, _ = strings.Cut(s[1:], s[:1])
		} else if end := strings.IndexAny(s, space); end >= 0 {
			word, s = s[:end], s[end:]
		} else {
			word, s = s, ""
		}
		words = append(words, word)
	}
	return words
}

// joinWords is the inverse of splitWords.
func joinWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case word != "" && !strings.ContainsAny(word, " \t\r\n") && word[0] != '"' && word[0] != '\'':
			quoted[i] = word
		case strings.Contains(word, "'"):
			quoted[i] = `"` + word + `"`
		default:
			quoted[i] = "'" + word + "'"
		}
	}
	return strings.Join(quoted, " ")
}
