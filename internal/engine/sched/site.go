package sched

import (
	"path"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Site is a line of code outside the standard library and the engine.
type Site struct {
	trace.Site
	Hash uint64 // of the file's base name and the line, so the same in every build
	Own  bool   // in the user's module rather than a dependency

	text   string // as a choice names it
	starts string // a name for the goroutines that library code starts from here
}

var (
	nowhere = new(Site)
	through = new(Site) // look at the caller
	hidden  = new(Site) // in a folder given to Hide
)

func orNowhere(s *Site) *Site {
	if s == nil {
		return nowhere
	}
	return s
}

// A family of operations shares the packages that stand between it and its caller.
// An operation that other library code performs has no site, and is not a point:
// the library's lazily filled caches would make a first run differ from later ones.
type family uint8

const (
	plain      = family(trace.Direct)
	channels   = family(trace.Channels)
	syncs      = family(trace.Syncs)
	atomics    = family(trace.Atomics)
	timers     = family(trace.Timers)
	contexts   = family(trace.Contexts)
	anyLibrary = family(trace.AnyLibrary)
	mapWalks   = family(trace.NumFamilies) + iota
	weakPointers
	forbidden // finds only the function given to Hide
)

var transparent = [...][]string{
	channels:     {"reflect"},
	syncs:        {"sync"},
	atomics:      {"sync/atomic"},
	timers:       {"time"},
	contexts:     {"context"},
	mapWalks:     {"maps", "slices", "iter", "sync", "internal/sync"},
	weakPointers: {"weak"},
	forbidden:    nil,
}

type origin uint8

const (
	user origin = iota
	generated
	std
	engine
	guest // a folder given to Hide
)

var guestCode struct{ dir, forbidden, misuse string }

// Hide makes the code in a folder count as the engine's: no points, and no frames in reports.
// If its function forbidden is seen to run in a world, that is the given misuse.
func Hide(dir, forbidden, misuse string) {
	guestCode.dir, guestCode.forbidden, guestCode.misuse = dir, forbidden, misuse
}

func originOf(file string) (origin, string) {
	switch role, pkg := layout.OfFile(file); {
	case role == layout.Generated:
		return generated, ""
	case role == layout.Standard:
		return std, pkg
	case path.Dir(file) == guestCode.dir:
		return guest, ""
	case role == layout.Engine:
		return engine, ""
	}
	return user, ""
}

var knownSites = map[trace.Site]*Site{}

func intern(at trace.Site) *Site {
	s := knownSites[at]
	if s == nil {
		text := at.String()
		s = &Site{Site: at, Hash: choice.HashString(text), Own: isOwn(at.File), text: text}
		name, _ := shortName(at.Func)
		s.starts, knownSites[at] = strings.TrimSuffix(name, ".func")+".func", s
	}
	return s
}

func isOwn(file string) bool {
	role, _ := layout.OfFile(file)
	return role == layout.User
}

// resolve says what a return address means to a family: a site, through, or nil for library code.
func resolve(pc uintptr, f family) *Site {
	found := through
	rt.Frames(pc, func(function, file string, line int) {
		if found != through {
			return
		}
		switch from, pkg := originOf(file); {
		case f == forbidden:
			if function == guestCode.forbidden {
				found = nowhere
			}
		case from == user:
			found = intern(trace.Site{File: file, Line: line, Func: function})
		case from == generated && f == plain && strings.HasPrefix(function, "type:."):
			found = nil // how often a map hashes and compares its keys depends on its random seed
		case from == generated, f == anyLibrary:
		case from == guest && f == syncs:
			found = hidden
		case from == std && (pkg == "runtime" || strings.HasPrefix(pkg, "internal/runtime/") || slices.Contains(transparent[f], pkg)):
		default:
			found = nil
		}
	})
	return found
}

// pcTable maps return addresses to what was learnt about them. It is much faster than a map.
type pcTable[V any] struct {
	slots []pcSlot[V]
	used  int
}

type pcSlot[V any] struct {
	key   uintptr
	value V
}

func (t *pcTable[V]) slot(key uintptr) *pcSlot[V] {
	mask := uint64(len(t.slots) - 1)
	for i := uint64(key) * 0x9e3779b97f4a7c15 >> 40; ; i++ {
		if s := &t.slots[i&mask]; s.key == key || s.key == 0 {
			return s
		}
	}
}

func (t *pcTable[V]) put(key uintptr, value V) V {
	if t.used++; 2*t.used > len(t.slots) {
		old := t.slots
		t.slots = make([]pcSlot[V], 2*len(old))
		for _, s := range old {
			if s.key != 0 {
				*t.slot(s.key) = s
			}
		}
	}
	*t.slot(key) = pcSlot[V]{key, value}
	return value
}

func newPCTable[V any]() pcTable[V] { return pcTable[V]{slots: make([]pcSlot[V], 256)} }

var resolved = newPCTable[*Site]()

func returnAddress(frame unsafe.Pointer) uintptr {
	return *(*uintptr)(unsafe.Add(frame, unsafe.Sizeof(frame)))
}

func callerFrame(frame unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(frame) }

// siteOf follows frame pointers to the code that asked for an operation. It
// returns nil if that is library code.
func siteOf(frame unsafe.Pointer, f family) *Site {
	for ; frame != nil; frame = callerFrame(frame) {
		key := frameKey(frame, f)
		slot := recentSlot(key)
		if slot.key != key {
			*slot = pcSlot[*Site]{key, lookUp(key, returnAddress(frame), f)}
		}
		if slot.value != through {
			return slot.value
		}
	}
	return nil
}

// knownSite is what siteOf last learnt of one frame, or else through. It is small enough to inline.
func knownSite(frame unsafe.Pointer, f family) *Site {
	key := frameKey(frame, f)
	if slot := recentSlot(key); slot.key == key {
		return slot.value
	}
	return through
}

func frameKey(frame unsafe.Pointer, f family) uintptr { return returnAddress(frame)<<4 | uintptr(f) }

// recent stands before resolved, and takes no probing.
var recent [1 << 11]pcSlot[*Site]

func recentSlot(key uintptr) *pcSlot[*Site] { return &recent[uint64(key)*0x9e3779b97f4a7c15>>53] }

func lookUp(key, pc uintptr, f family) *Site {
	if slot := resolved.slot(key); slot.key != 0 {
		return slot.value
	}
	return resolved.put(key, resolve(pc, f))
}

const stackDepth = 100

func callers() []uintptr {
	pcs := make([]uintptr, stackDepth)
	return pcs[:runtime.Callers(1, pcs)]
}

func callersOf(t *Task) []uintptr {
	pcs := make([]uintptr, stackDepth)
	return pcs[:rt.Callers(&t.Task, pcs)]
}

type stackFrame struct {
	site    *Site
	origin  origin
	pkg     string // in the standard library
	name    string // for a goroutine
	closure bool
}

var stackFrames = newPCTable[*stackFrame]()

// frameAt describes one entry of a stack from runtime.Callers.
func frameAt(pc uintptr) *stackFrame {
	if slot := stackFrames.slot(pc); slot.key != 0 {
		return slot.value
	}
	f := &stackFrame{site: nowhere, origin: generated}
	rt.Frames(pc, func(function, file string, line int) {
		if f.site == nowhere {
			f.site = intern(trace.Site{File: file, Line: line, Func: function})
			f.origin, f.pkg = originOf(file)
			f.name, f.closure = shortName(function)
		}
	})
	return stackFrames.put(pc, f)
}

// visible returns the frames that a user wants to see: neither the engine's nor the runtime's.
func visible(pcs []uintptr) []trace.Site {
	var stack []trace.Site
	for _, pc := range pcs {
		if f := frameAt(pc); f.origin == user || f.origin == std && f.pkg != "runtime" && !strings.HasPrefix(f.pkg, "internal/runtime") {
			stack = append(stack, f.site.Site)
		}
	}
	return stack
}

// userSite returns the innermost frame in the user's module, else in a dependency, else nowhere.
func userSite(pcs []uintptr, skip func(*Site) bool) *Site {
	found := nowhere
	for _, pc := range pcs {
		if f := frameAt(pc); f.origin == user && (skip == nil || !skip(f.site)) {
			if f.site.Own {
				return f.site
			} else if found == nowhere {
				found = f.site
			}
		}
	}
	return found
}
