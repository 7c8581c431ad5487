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
	Hash  uint64 // of Text, so the same in every build
	Tally Tally
	Own   bool // in the user's module rather than a dependency

	// InLibrary says that it is in the standard library, where many files share a
	// name. Its Text therefore begins with its package.
	InLibrary bool

	trace.Site
	Text   string // the file's base name and the line, as a choice names it
	starts string // a name for the goroutines that library code starts from here
}

// Tally is what package points notes of a line. It holds only for the era that it names.
type Tally struct {
	DullIn uint64 // the era in which steps here may pass unasked
	Era    uint64
	Visits uint32 // at least until it is dull
	Since  uint32 // visits since a budget ran low
}

var (
	// Nowhere is the site of steps that no line of the program takes.
	Nowhere = new(Site)

	// Hidden is what Of gives for a sync operation in the folder given to Hide.
	Hidden = new(Site)

	// unknown is what a frame that does not settle the matter resolves to.
	unknown = new(Site)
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
		pc := ReturnAddress(frame)
		key, slot := pc<<routeBits|uintptr(route), &recent[(pc>>2+uintptr(route))%recentSlots]
		if slot.key != key {
			*slot = cacheSlot[*Site]{key, lookUp(key, pc, route)}
		}
		if slot.value != unknown {
			return slot.value
		}
	}
	return nil
}

// Known is Of, if that has lately seen the same frames. It is small enough to inline.
func Known(frame unsafe.Pointer, route Route) (at *Site, ok bool) {
	for frame != nil {
		pc := (*[2]uintptr)(frame)[1]
		slot := &recent[(pc>>2+uintptr(route))%recentSlots]
		if slot.key != pc<<routeBits|uintptr(route) {
			break
		}
		if slot.value != unknown {
			return slot.value, true
		}
		frame = *(*unsafe.Pointer)(frame)
	}
	return
}

const recentSlots = 1 << 13

var (
	resolved Cache[*Site]

	// recent stands before resolved, and takes no probing.
	recent [recentSlots]cacheSlot[*Site]
)

func lookUp(key, pc uintptr, route Route) *Site {
	if s, ok := resolved.Get(key); ok {
		return s
	}
	return resolved.Put(key, resolve(pc, route))
}
