// Package site finds the line of the program that asked for an operation, and
// describes stacks. Its caches belong to the process, and only the goroutine
// that holds the world's token may use them.
package site

import (
	"path"
	"strings"
	"unsafe"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Site is a line of code. There is one Site for each line, so pointers can be compared.
type Site struct {
	// Each step reads these, so they stand together.
	Hash        uint64 // of Text, so the same in every build
	run, visits uint64
	Own         bool // in the user's module rather than a dependency

	// InLibrary says that it is in the standard library, where many files share a
	// name. Its Text therefore begins with its package.
	InLibrary bool

	trace.Site
	Text   string // the file's base name and the line, as a choice names it
	starts string // a name for the goroutines that library code starts from here
}

// Visit returns which visit to the line this is in a run, from 1. Each run has a number of its own.
func (s *Site) Visit(run uint64) uint64 {
	if s.run != run {
		s.run, s.visits = run, 0
	}
	s.visits++
	return s.visits
}

var (
	// Nowhere is the site of steps that no line of the program takes.
	Nowhere = new(Site)

	// Hidden is what Of gives for a sync operation in the folder given to Hide.
	Hidden = new(Site)

	// Unknown is what Cached gives for a frame that does not settle the matter.
	Unknown = new(Site)
)

// OrNowhere returns s, or Nowhere for nil.
func OrNowhere(s *Site) *Site {
	if s == nil {
		return Nowhere
	}
	return s
}

var interned = map[trace.Site]*Site{}

// Intern returns the Site of a line.
func Intern(at trace.Site) *Site {
	s := interned[at]
	if s == nil {
		role, pkg := layout.OfFile(at.File)
		name, _ := shortName(at.Func)
		s = &Site{Site: at, Text: at.String(), Own: role == layout.User, InLibrary: role == layout.Standard}
		if s.InLibrary {
			s.Text = pkg + "/" + s.Text
		}
		s.Hash = choice.HashString(s.Text)
		s.starts = strings.TrimSuffix(name, ".func") + ".func"
		interned[at] = s
	}
	return s
}

var hidden struct{ dir, forbidden, misuse string }

// Hide makes the code in a folder count as the engine's: no points, and no frames in reports.
// If its function forbidden is seen to run in a world, that is the given misuse.
func Hide(dir, forbidden, misuse string) {
	hidden.dir, hidden.forbidden, hidden.misuse = dir, forbidden, misuse
}

// Misuse returns the text given to Hide if the forbidden function is on the stack, and else "".
func Misuse(frame unsafe.Pointer) string {
	if Of(frame, forbidden) == nil {
		return ""
	}
	return hidden.misuse
}

// RoleOf is layout.OfFile, with the folder given to Hide as part of the engine.
func RoleOf(file string) (layout.Role, string) {
	if path.Dir(file) == hidden.dir {
		return layout.Engine, ""
	}
	return layout.OfFile(file)
}

// ReturnAddress returns where the function with a frame pointer returns to.
func ReturnAddress(frame unsafe.Pointer) uintptr {
	return *(*uintptr)(unsafe.Add(frame, unsafe.Sizeof(frame)))
}

// Caller returns the frame pointer of a frame's caller, or nil.
func Caller(frame unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(frame) }

// Of follows frame pointers to the code that asked for an operation. It returns
// nil if that is library code.
func Of(frame unsafe.Pointer, route Route) *Site {
	for ; frame != nil; frame = Caller(frame) {
		key := frameKey(frame, route)
		slot := recentSlot(key)
		if slot.key != key {
			*slot = cacheSlot[*Site]{key, lookUp(key, ReturnAddress(frame), route)}
		}
		if slot.value != Unknown {
			return slot.value
		}
	}
	return nil
}

// Cached is what Of last learnt of one frame, or else Unknown. It is small enough to inline.
func Cached(frame unsafe.Pointer, route Route) *Site {
	key := frameKey(frame, route)
	if slot := recentSlot(key); slot.key == key {
		return slot.value
	}
	return Unknown
}

func frameKey(frame unsafe.Pointer, route Route) uintptr {
	return ReturnAddress(frame)<<routeBits | uintptr(route)
}

const recentBits = 11 // 32 KB, which stays in the processor's cache

var (
	resolved Cache[*Site]

	// recent stands before resolved, and takes no probing.
	recent [1 << recentBits]cacheSlot[*Site]
)

func recentSlot(key uintptr) *cacheSlot[*Site] {
	return &recent[uint64(key)*choice.Golden>>(64-recentBits)]
}

func lookUp(key, pc uintptr, route Route) *Site {
	if s, ok := resolved.Get(key); ok {
		return s
	}
	return resolved.Put(key, resolve(pc, route))
}
