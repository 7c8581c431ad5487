package process

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unsafe"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// firstID is the body's goroutine's. It is far from the real ones, because
// libraries keep tables by id, such as the goroutines that goleak is to ignore.
const firstID = 1_000_000_001

// goroutine is a task as Go would show it.
type goroutine struct {
	task  *sched.Task
	state string
	top   string     // the function in which Go would be waiting, where the engine stands in for it
	stack site.Stack // what is visible of it; never empty
}

// goroutines returns the caller, and if all is set the rest of its process. The caller is inside Enter.
func goroutines(all bool) (list []goroutine) {
	w := sched.Current()
	tasks := []*sched.Task{w.Running()}
	if all {
		tasks = w.Peers()
	}
	for _, t := range tasks {
		whole := t.Stack()
		stack := slices.DeleteFunc(slices.Clone(whole), hidden)
		if entry := rt.Entry(&t.Task) + 1; len(stack) == 0 && (!hidden(entry) || t == w.Running()) {
			stack = site.Stack{entry} // it has not run yet
		}
		if len(stack) > 0 { // or else it works for the engine
			state, top := stateOf(t, whole)
			list = append(list, goroutine{t, state, top, stack})
		}
	}
	return list
}

func frameAt(pc uintptr) runtime.Frame {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	return frame
}

var hiddenFrames site.Cache[bool]

// hidden reports whether a frame is the engine's, the patch's, or one of the runtime's that Go leaves out.
func hidden(pc uintptr) bool {
	if is, ok := hiddenFrames.Get(pc); ok {
		return is
	}
	frame := frameAt(pc)
	role, _ := site.RoleOf(frame.File)
	file := path.Base(frame.File)
	name, inRuntime := strings.CutPrefix(frame.Function, "runtime.")
	is := !role.IsProgram() && role != layout.Standard ||
		role == layout.Standard && (file == "sim.go" || strings.HasPrefix(file, "sim_")) ||
		inRuntime && name != "gopanic" && (name == "Stack" || !unicode.IsUpper(rune(name[0])))
	return hiddenFrames.Put(pc, is)
}

// engineWaits gives Go's state and innermost function for each wait that the engine performs, by its caller.
var engineWaits = map[string][2]string{
	"sync.(*Mutex).Lock":    {"sync.Mutex.Lock", "internal/sync.runtime_SemacquireMutex"},
	"sync.(*RWMutex).Lock":  {"sync.RWMutex.Lock", "sync.runtime_SemacquireRWMutex"},
	"sync.(*RWMutex).RLock": {"sync.RWMutex.RLock", "sync.runtime_SemacquireRWMutexR"},

	layout.Module + "/sim.(*T).Run": {"chan receive", "testing.(*T).Run"},
}

func stateOf(t *sched.Task, stack site.Stack) (state, top string) {
	switch {
	case t == sched.Current().Running():
		return "running", ""
	case !t.Waiting():
		return "runnable", ""
	}
	for _, pc := range stack {
		frame := frameAt(pc)
		if wait, ok := engineWaits[frame.Function]; ok {
			return wait[0], wait[1]
		}
		role, pkg := site.RoleOf(frame.File)
		if role.IsProgram() {
			break
		}
		if t.Parked() && (pkg == "net" || pkg == "internal/poll") {
			return "IO wait", "internal/poll.runtime_pollWait"
		}
	}
	if t.Parked() {
		return "semacquire", ""
	}
	return t.WaitsFor(), ""
}

// Dump is runtime.Stack. It shows no arguments, which would be addresses.
func (runtimeHooks) Dump(all bool) string {
	rt.Enter()
	defer rt.Leave()
	var text strings.Builder
	for i, g := range goroutines(all) {
		if i > 0 {
			text.WriteByte('\n')
		}
		fmt.Fprintf(&text, "goroutine %d [%s]:\n", firstID+g.task.ID, g.state)
		if g.top != "" {
			fmt.Fprintf(&text, "%s(...)\n\t%s\n", g.top, place(g.stack[0]))
		}
		for _, pc := range g.stack {
			name, arguments := frameAt(pc).Function, "()"
			if frameAt(pc).Func == nil { // inlined
				arguments = "(...)"
			}
			if name == "runtime.gopanic" {
				name = "panic"
			}
			fmt.Fprintf(&text, "%s%s\n\t%s\n", name, arguments, place(pc))
		}
		if pc := rt.Creator(&g.task.Task); !hidden(pc) {
			fmt.Fprintf(&text, "created by %s%s\n\t%s\n", frameAt(pc).Function, parentOf(g.task), place(pc))
		}
	}
	return text.String()
}

func place(pc uintptr) string {
	frame := frameAt(pc)
	if frame.Func == nil { // inlined
		return fmt.Sprintf("%s:%d", frame.File, frame.Line)
	}
	return fmt.Sprintf("%s:%d +%#x", frame.File, frame.Line, pc-frame.Entry)
}

func parentOf(t *sched.Task) string {
	if t.Parent == nil || t.Parent.ID == trace.World {
		return ""
	}
	return fmt.Sprintf(" in goroutine %d", firstID+t.Parent.ID)
}

// Stacks gives the goroutine profile its records.
func (runtimeHooks) Stacks() (handles []unsafe.Pointer, stacks [][]uintptr) {
	rt.Enter()
	defer rt.Leave()
	for _, g := range goroutines(true) {
		handles, stacks = append(handles, g.task.G), append(stacks, g.stack)
	}
	return handles, stacks
}

// NumGoroutine is runtime.NumGoroutine.
func (runtimeHooks) NumGoroutine() int {
	w := sched.Current()
	w.Enter()
	defer w.Leave()
	return len(w.Peers())
}
