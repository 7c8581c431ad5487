package globals

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// outsider is a goroutine that is not in the world.
type outsider struct {
	rt.Outsider
	frames []frame // innermost first
}

type frame struct {
	trace.Site
	role layout.Role
	pkg  string // in the standard library
}

// listOutsiders returns them in an order that is the same in every process, as far as the program's is.
func listOutsiders() (all []outsider) {
	for _, o := range rt.Outsiders() {
		all = append(all, outsider{o, framesOf(o.Stack)})
	}
	slices.SortFunc(all, func(a, b outsider) int {
		return cmp.Or(cmp.Compare(a.Creator, b.Creator), cmp.Compare(a.Ordinal, b.Ordinal))
	})
	return all
}

func framesOf(stack []uintptr) (all []frame) {
	frames := runtime.CallersFrames(stack)
	for more := len(stack) > 0; more; {
		var f runtime.Frame
		f, more = frames.Next()
		role, pkg := layout.OfFile(f.File)
		if packageOf(f.Function) == layout.Rapid {
			role = layout.Engine
		}
		all = append(all, frame{trace.Site{File: f.File, Line: f.Line, Func: f.Function}, role, pkg})
	}
	return all
}

func (o *outsider) creator() frame {
	if frames := framesOf([]uintptr{o.Creator}); len(frames) > 0 {
		return frames[0]
	}
	return frame{}
}

// runsProgram counts in a server of the standard library that waits to be copied into a run.
func (o *outsider) runsProgram() bool {
	return slices.ContainsFunc(o.frames, func(f frame) bool { return f.role.IsProgram() || f.Func == "net.(*netFD).racelabAcceptAnywhere" })
}

// isTest reports whether it is a test's own goroutine, or the one that runs TestMain.
func (o *outsider) isTest() bool {
	if o.Ordinal == o.Test {
		return !strings.HasPrefix(o.creator().Func, "testing.runExample") // which only collects an example's output
	}
	return slices.ContainsFunc(o.frames, func(f frame) bool { return f.Func == "runtime.main" })
}

// services are the packages whose goroutines and timers must go on during an exploration.
var services = []string{"testing", "os/signal", "runtime/pprof", "runtime/trace"}

func (f frame) isService() bool { return f.role == layout.Engine || slices.Contains(services, f.pkg) }

// isService reports whether it works for the engine, for go test or for a profile, and never for the program.
func (o *outsider) isService() bool {
	if o.runsProgram() || o.isTest() {
		return false
	}
	creator := o.creator()
	forEngine := slices.ContainsFunc(o.frames, func(f frame) bool { return f.role == layout.Engine })
	return forEngine || creator.isService() && !strings.HasSuffix(creator.Func, ".NotifyContext")
}

// isIdle reports whether it waits for a subtest, for its turn as a parallel test,
// or for the world. It cannot then go on before the exploration has ended.
func (o *outsider) isIdle() bool {
	if o.State != rt.Copyable && o.State != rt.Locking {
		return false
	}
	i := slices.IndexFunc(o.frames, func(f frame) bool { return f.isService() || f.role.IsProgram() })
	return i >= 0 && (o.frames[i].role == layout.Engine || o.frames[i].pkg == "testing")
}

// entry returns the function that it was started with.
func (o *outsider) entry() string {
	for _, f := range slices.Backward(o.frames) {
		if f.role.IsProgram() {
			return f.Func
		}
	}
	for _, f := range slices.Backward(o.frames) {
		if !layout.IsRuntime(f.pkg) && f.pkg != "testing" {
			return f.Func
		}
	}
	return "a goroutine"
}

func (o *outsider) describe() trace.Outsider {
	return trace.Outsider{Func: o.entry(), Started: o.creator().Site, WaitsFor: o.Reason, AtSetUp: o.Test == 0}
}

// callback returns the function that a timer starts, which it must have.
func callback(t rt.Timer) frame {
	f := runtime.FuncForPC(*(*uintptr)(t.Func))
	file, line := f.FileLine(f.Entry())
	role, pkg := layout.OfFile(file)
	if role == layout.Generated { // a method value
		pkg = packageOf(f.Name())
		role = roleOf(pkg)
	}
	return frame{trace.Site{File: file, Line: line, Func: f.Name()}, role, pkg}
}

func describeTimer(t rt.Timer) trace.Outsider {
	f := callback(t)
	return trace.Outsider{Func: f.Func, Started: f.Site, Timer: true, AtSetUp: t.Test == 0}
}

// Suspects names who outside the world a deadlocked run may be waiting for.
// These are the goroutines that wait on the same objects, or if there are none, all
// the goroutines and timers that init and TestMain started.
func Suspects(awaited []uintptr) (suspects []trace.Outsider) {
	var others []trace.Outsider
	mainModule() // which may not be worked out in a stopped process
	rt.Stopped(func() {
		for _, o := range listOutsiders() {
			switch {
			case !o.runsProgram() || o.isTest() || o.State == rt.Ended:
			case slices.ContainsFunc(o.Waits, func(w rt.Wait) bool { return slices.Contains(awaited, uintptr(w.Object)) }):
				suspects = append(suspects, o.describe())
			case o.Test == 0:
				others = append(others, o.describe())
			}
		}
		for _, t := range rt.Timers() {
			if t.Test == 0 && t.Func != nil && callback(t).role.IsProgram() {
				others = append(others, describeTimer(t))
			}
		}
	})
	if len(suspects) == 0 {
		return others
	}
	return suspects
}
