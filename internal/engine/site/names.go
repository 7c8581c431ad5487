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

var closureSuffix = regexp.MustCompile(`((\.(func|gowrap|deferwrap)?\d+)|-range\d+)+$`)

// shortName turns "pkg.(*Record).Ack" into "ack", and "pkg.Start.func1" into "Start.func".
func shortName(function string) (name string, closure bool) {
	function = strings.TrimSuffix(strings.ReplaceAll(function, "[...]", ""), "-fm")
	function = function[strings.LastIndexByte(function, '/')+1:]
	outer := function
	if strings.TrimRight(function, "0123456789") != function { // the pattern is slow, and each line of a first run comes here
		outer = closureSuffix.ReplaceAllString(function, "")
	}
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
