package site

import (
	"regexp"
	"strings"
	"unicode"
)

// GoroutineName names a goroutine after the outermost function of the user's
// that has a name, which sees through wrappers such as WaitGroup.Go and errgroup.
// It returns "" if the stack holds only library code.
func (s Stack) GoroutineName() (name string) {
	best := 0
	for _, pc := range s {
		f, rank := frameAt(pc), 1
		if !f.role.IsProgram() {
			continue
		}
		if !f.closure {
			rank++
		}
		if f.site.Own {
			rank += 2
		}
		if rank >= best {
			best, name = rank, f.name
		}
	}
	return name
}

// EntryName names a goroutine that has not run yet, given the address of its
// function and the site of its go statement.
func EntryName(function uintptr, started *Site) string {
	entry := frameAt(function + 1)
	if entry.role.IsProgram() || started == Nowhere {
		return entry.name
	}
	return started.starts
}

// outerFunction drops the numbered endings of a closure's name. A regular expression would be most of a short search's time.
func outerFunction(function string) string {
	if bare := strings.TrimRight(function, "0123456789"); bare != function {
		for _, ending := range [...]string{".", ".func", ".gowrap", ".deferwrap", "-range"} {
			if outer, ok := strings.CutSuffix(bare, ending); ok {
				return outerFunction(outer)
			}
		}
	}
	return function
}

// shortName turns "pkg.(*Record).Ack" into "ack", and "pkg.Start.func1" into "Start.func".
func shortName(function string) (name string, closure bool) {
	function = strings.TrimSuffix(strings.ReplaceAll(function, "[...]", ""), "-fm")
	outer := outerFunction(function)
	name = outer[strings.LastIndexByte(outer, '.')+1:]
	if outer != function || name == "" {
		return name + ".func", true
	}
	letters := []rune(name)
	if len(letters) == 1 || !unicode.IsUpper(letters[1]) {
		letters[0] = unicode.ToLower(letters[0])
	}
	return string(letters), false
}

var majorVersion = regexp.MustCompile(`/v\d+\.`)

// packageName turns "example.com/nats%2ego/v2.(*Conn).flush" into "nats".
func packageName(function string) string {
	function, _, _ = strings.Cut(function, "[")
	function = majorVersion.ReplaceAllString(function, ".")
	name := function[strings.LastIndexByte(function, '/')+1:]
	return name[:strings.IndexAny(name+".", ".%")]
}
