package site

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// StackDepth is how many frames of a stack are kept, innermost first.
const StackDepth = 100

// Stack is a goroutine's calls, as runtime.Callers gives them.
type Stack []uintptr

// Here returns the caller's stack.
func Here() Stack {
	pcs := make(Stack, StackDepth)
	return pcs[:runtime.Callers(1, pcs)]
}

// Suspended returns the stack of a task that is not running.
func Suspended(t *rt.Task) Stack {
	pcs := make(Stack, StackDepth)
	return pcs[:rt.Callers(t, pcs)]
}

type stackFrame struct {
	site    *Site
	role    layout.Role
	pkg     string // in the standard library
	name    string // for a goroutine
	closure bool
}

var stackFrames Cache[*stackFrame]

func frameAt(pc uintptr) *stackFrame {
	if f, ok := stackFrames.Get(pc); ok {
		return f
	}
	f := &stackFrame{site: Nowhere, role: layout.Generated}
	rt.Frames(pc, func(function, file string, line int) {
		if f.site == Nowhere {
			f.site = Intern(trace.Site{File: file, Line: line, Func: function})
			f.role, f.pkg = RoleOf(file)
			f.name, f.closure = shortName(function)
			if f.role == layout.Dependency || f.role == layout.Standard {
				f.name = packageName(function) + "." + f.name
			}
		}
	})
	return stackFrames.Put(pc, f)
}

// Visible returns the frames that a user wants to see: neither the engine's nor the runtime's.
func (s Stack) Visible() (frames []trace.Site) {
	for _, pc := range s {
		if f := frameAt(pc); f.role.IsProgram() || f.role == layout.Standard && !layout.IsRuntime(f.pkg) {
			frames = append(frames, f.site.Site)
		}
	}
	return frames
}

// UserSite returns the innermost frame in the user's module, else in a dependency, else Nowhere.
func (s Stack) UserSite() *Site { return s.userSiteOutside(nil) }

func (s Stack) userSiteOutside(functions map[string]bool) *Site {
	found := Nowhere
	for _, pc := range s {
		switch f := frameAt(pc); {
		case !f.role.IsProgram() || functions[f.site.Func]:
		case f.site.Own:
			return f.site
		case found == Nowhere:
			found = f.site
		}
	}
	return found
}

// FromFirstPanic drops the deferred calls that have passed a panic on.
func (s Stack) FromFirstPanic() Stack {
	for i, pc := range slices.Backward(s) {
		if frameAt(pc).site.Func == "runtime.gopanic" {
			return s[i:]
		}
	}
	return s
}

var (
	helperCalls Cache[bool] // by Site, to spare the map
	helpers     = map[string]bool{}
)

// MarkHelper keeps the program's nearest function out of CallSite's results.
func MarkHelper(frame unsafe.Pointer) {
	at := Of(frame, AnyLibrary)
	if at == nil {
		return
	}
	key := uintptr(unsafe.Pointer(at))
	if _, marked := helperCalls.Get(key); !marked {
		helpers[at.Func] = helperCalls.Put(key, true)
	}
}

// CallSite returns the site of the caller's assertion or log line.
func CallSite() *Site {
	stack := Here()
	if at := stack.userSiteOutside(helpers); at != Nowhere {
		return at
	}
	return stack.UserSite()
}
