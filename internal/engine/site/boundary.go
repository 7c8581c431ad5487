package site

import (
	"strings"
	"unsafe"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// boundary is what one return address holds of a call from the program into the library.
type boundary struct {
	caller *Site  // its innermost line of the program, or nil
	called string // the outermost function of the library within that, or ""
}

var boundaries Cache[boundary]

// Boundary returns the program's line that is nearest to a frame, and the function
// of the standard library that it called, such as "os.Stat". The line is Nowhere in
// a goroutine that the library started.
func Boundary(frame unsafe.Pointer) (caller *Site, called string) {
	for ; frame != nil; frame = Caller(frame) {
		b := boundaryAt(ReturnAddress(frame))
		if b.called != "" {
			called = b.called
		}
		if b.caller != nil {
			return b.caller, called
		}
	}
	return Nowhere, called
}

func boundaryAt(pc uintptr) boundary {
	b, ok := boundaries.Get(pc)
	if ok {
		return b
	}
	rt.Frames(pc, func(function, file string, line int) {
		switch role, pkg := RoleOf(file); {
		case b.caller != nil:
		case role.IsProgram() && !WrapsSyscall(function):
			b.caller = Intern(trace.Site{File: file, Line: line, Func: function})
		case role.IsProgram(), role == layout.Standard && !layout.IsRuntime(pkg):
			b.called = function[strings.LastIndexByte(function, '/')+1:]
		}
	})
	return boundaries.Put(pc, b)
}
