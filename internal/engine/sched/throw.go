package sched

import (
	"regexp"
	"strings"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// Throw may make the functions that match a pattern panic, at the first point
// or shared access of each call.
type Throw struct {
	Pattern string
	Matched bool // some run has reached such a function

	forms     []*regexp.Regexp
	functions pcTable[string] // the matching function at a return address, or ""
}

// NewThrow reads pattern both as a regular expression and as text in which *
// stands for anything, so that "(*Member).revoke" means what it seems to.
func NewThrow(pattern string) *Throw {
	th := &Throw{Pattern: pattern, functions: newPCTable[string]()}
	for _, form := range []string{pattern, strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`)} {
		if re, err := regexp.Compile(form); err == nil {
			th.forms = append(th.forms, re)
		}
	}
	return th
}

// unwinding is what functionAt gives for the runtime's frame that runs deferred
// calls. The frames beyond it are still on the stack, but are no longer running.
const unwinding = "runtime.gopanic"

func (th *Throw) functionAt(pc uintptr) string {
	if slot := th.functions.slot(pc); slot.key != 0 {
		return slot.value
	}
	found := ""
	rt.Frames(pc, func(function, file string, _ int) {
		if function == unwinding || function == "runtime.Goexit" {
			found = unwinding
		}
		for _, re := range th.forms {
			if from, _ := originOf(file); found == "" && from == user && re.MatchString(function) {
				found = function
			}
		}
	})
	return th.functions.put(pc, found)
}

// invocation identifies the call of a matching function that a task was last
// seen in. Inlined functions have no entry to hook, so a call counts as new
// when its function, its caller or its depth differs, or it comes back to its first site.
type invocation struct {
	function string
	caller   uintptr
	depth    int
	first    *Site
}

// InjectedPanic is the value that a Throw panics with.
type InjectedPanic struct{ Function string }

func (p InjectedPanic) Error() string { return "injected by sim.PanicIn in " + p.Function }

func (w *World) maybeThrow(t *Task, op trace.Op, site *Site, frame unsafe.Pointer) {
	// A throw in place of an unlock, or once a goroutine has started, could not happen in Go.
	if frame == nil || w.over || op == trace.OpUnlock || op == trace.OpWriteUnlock || op == trace.OpReadUnlock {
		return
	}
	var throw *Throw
	call := invocation{first: site}
	for ; frame != nil; frame = callerFrame(frame) {
		if throw != nil {
			if call.depth++; call.depth == 1 {
				call.caller = returnAddress(frame)
			}
			continue
		}
		for _, th := range w.cfg.Throws {
			if call.function = th.functionAt(returnAddress(frame)); call.function == unwinding {
				return
			} else if call.function != "" {
				throw = th
				break
			}
		}
	}
	before := t.call
	if before.first != site && before.function == call.function && before.caller == call.caller && before.depth == call.depth {
		return
	}
	if t.call = call; throw == nil {
		return
	}
	throw.Matched = true
	if w.fault(throw.Pattern, func() *Site { return site }) {
		t.call = invocation{}
		rt.Leave()
		panic(InjectedPanic{call.function[strings.LastIndexByte(call.function, '/')+1:]})
	}
}
