package faults

import (
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
)

// Throw may make the functions that match a pattern panic, at the first point
// or shared access of each call.
type Throw struct {
	Pattern string
	Matched bool // some run has reached such a function

	forms     []*regexp.Regexp
	functions site.Cache[string] // the matching function at a return address, or ""
}

// NewThrow reads pattern both as a regular expression and as text in which *
// stands for anything, so that "(*Member).revoke" means what it seems to.
func NewThrow(pattern string) *Throw {
	th := &Throw{Pattern: pattern}
	for _, form := range []string{pattern, strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`)} {
		if re, err := regexp.Compile(form); err == nil {
			th.forms = append(th.forms, re)
		}
	}
	return th
}

func (th *Throw) matches(function string) bool {
	return slices.ContainsFunc(th.forms, func(re *regexp.Regexp) bool { return re.MatchString(function) })
}

// unwinding is what functionAt gives for the runtime's frame that runs deferred
// calls. The frames beyond it are still on the stack, but are no longer running.
const unwinding = "runtime.gopanic"

func (th *Throw) functionAt(pc uintptr) string {
	found, ok := th.functions.Get(pc)
	if ok {
		return found
	}
	rt.Frames(pc, func(function, file string, _ int) {
		if function == unwinding || function == "runtime.Goexit" {
			found = unwinding
		}
		if role, _ := site.RoleOf(file); found == "" && role.IsProgram() && th.matches(function) {
			found = function
		}
	})
	return th.functions.Put(pc, found)
}

// Call identifies the call of a matching function that a goroutine was last seen
// in. Inlined functions have no entry to hook, so a call counts as new when its
// function, its caller or its depth differs, or it comes back to its first site.
type Call struct {
	function string
	caller   uintptr
	depth    int
	first    *site.Site
}

// Update moves c to the innermost matching call on a stack. If that call is new,
// it returns the Throw that may make it panic.
func (c *Call) Update(throws []*Throw, at *site.Site, frame unsafe.Pointer) *Throw {
	var throw *Throw
	now := Call{first: at}
	for ; frame != nil && throw == nil; frame = site.Caller(frame) {
		for _, th := range throws {
			now.function = th.functionAt(site.ReturnAddress(frame))
			if now.function == unwinding {
				return nil
			}
			if now.function != "" {
				throw = th
				break
			}
		}
	}
	if frame != nil {
		now.caller = site.ReturnAddress(frame)
	}
	for ; frame != nil; frame = site.Caller(frame) {
		now.depth++
	}
	if c.first != at && c.function == now.function && c.caller == now.caller && c.depth == now.depth {
		return nil
	}
	*c = now
	if throw != nil {
		throw.Matched = true
	}
	return throw
}

// Abort ends the call, and returns the value for it to panic with.
func (c *Call) Abort() InjectedPanic {
	function := c.function[strings.LastIndexByte(c.function, '/')+1:]
	*c = Call{}
	return InjectedPanic{function}
}

// InjectedPanic is the value that a Throw panics with.
type InjectedPanic struct{ Function string }

func (p InjectedPanic) Error() string { return "injected by sim.PanicIn in " + p.Function }
