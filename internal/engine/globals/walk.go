package globals

import (
	"runtime"
	"unsafe"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
)

// object is a heap object, or a piece of static memory.
type object struct {
	start  unsafe.Pointer
	size   uintptr
	static *variable // nil on the heap
	mapped bool      // by the program, so it holds no pointer that the collector knows
}

func staticObject(v *variable) object {
	return object{start: unsafe.Add(v.section.start, v.from), size: v.to - v.from, static: v}
}

// eachPointer visits the offsets of the object's pointers, in order.
func (o object) eachPointer(visit func(offset uintptr)) {
	if v := o.static; v != nil {
		v.section.eachPointer(v.from, v.to, func(offset uintptr) { visit(offset - v.from) })
	} else if !o.mapped {
		rt.Pointers(o.start, func(offset uintptr) {
			if offset < o.size { // a large array's pattern repeats to the end of its last page
				visit(offset)
			}
		})
	}
}

type mark uint8

const (
	unseen   mark = iota
	shared        // the real process uses it, or it stands for something real
	copied        // it is in the image
	timed         // a timer that the image leads to
	captured      // only the body leads to it
)

// walker sorts the objects that variables lead to. It works while the process is stopped.
type walker struct {
	variables variables
	marks     map[unsafe.Pointer]mark // by each object's start
	objects   []object                // those marked copied
	timers    []rt.Timer              // those marked timed

	// running holds the tests' functions that are on a stack. What a closure of
	// theirs captures is a local variable, even if a global holds that closure.
	running map[string]bool
}

// objectAt returns the object that a pointer leads into. Its start is nil if there is none.
func (w *walker) objectAt(p uintptr) object {
	if start, size := rt.Object(p); start != nil {
		return object{start: start, size: size}
	}
	if v := w.variables.at(p); v != nil {
		return staticObject(v)
	}
	return object{}
}

func (w *walker) markAt(p unsafe.Pointer) mark { return w.marks[w.objectAt(uintptr(p)).start] }

// walk offers root, and each unseen object that it leads to, to enter, which
// marks it and says whether to follow its pointers. It goes into no other named variable.
func (w *walker) walk(root object, enter func(object) bool) {
	for todo := []object{root}; len(todo) > 0; {
		o := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if o.start == nil || w.marks[o.start] != unseen || !enter(o) {
			continue
		}
		o.eachPointer(func(offset uintptr) {
			if next := w.objectAt(*(*uintptr)(unsafe.Add(o.start, offset))); next.start != nil && next.isNameless() {
				todo = append(todo, next)
			}
		})
	}
}

func (o object) isNameless() bool { return o.static == nil || o.static.owner == nameless }

func (w *walker) walkVariables(of owner, enter func(object) bool) {
	for i := range w.variables {
		if v := &w.variables[i]; v.owner == of {
			w.walk(staticObject(v), enter)
		}
	}
}

// markShared finds what must never be restored. The real process also knows the
// program's and the engine's callbacks, timers and parked goroutines, but does not use what lies behind them.
func (w *walker) markShared(frozen []outsider, test unsafe.Pointer) {
	for _, o := range frozen {
		for _, p := range o.Internals {
			w.marks[w.objectAt(uintptr(p)).start] = shared
		}
	}
	rt.Specials(func(p, finalizer uintptr) {
		// The collector clears a weak pointer's cell, and a file that is closed stays closed.
		if finalizer == 0 || roleOf(packageOf(runtime.FuncForPC(finalizer).Name())) == layout.Standard {
			w.marks[w.objectAt(p).start] = shared
		}
	})
	w.walkVariables(theProcess, w.shareObject)
	w.walk(w.objectAt(uintptr(test)), w.shareObject)
}

func (w *walker) shareObject(o object) bool {
	if _, isTimer := w.timerAt(o); isTimer {
		return false
	}
	if f := functionOf(o.start, o.size); f != nil && o.static == nil && !isStandard(f.Name()) {
		return false
	}
	w.marks[o.start] = shared
	return true
}

func isStandard(function string) bool {
	pkg := packageOf(function)
	return pkg == "" || roleOf(pkg) == layout.Standard
}

func (w *walker) timerAt(o object) (rt.Timer, bool) {
	if o.static != nil {
		return rt.Timer{}, false
	}
	return rt.TimerAt(o.start, o.size)
}

// copyFrom adds to the image what a pointer leads to.
func (w *walker) copyFrom(p uintptr) {
	if o := w.objectAt(p); o.isNameless() {
		w.walk(o, w.copyObject)
	}
}

func (w *walker) copyObject(o object) bool {
	if timer, ok := w.timerAt(o); ok { // the runtime links it by its address, so it cannot be exchanged
		w.marks[o.start] = timed
		w.timers = append(w.timers, timer)
		w.copyFrom(uintptr(timer.Channel))
		w.copyFrom(uintptr(timer.Func))
		return false
	}
	if f := functionOf(o.start, o.size); f != nil && o.static == nil && w.running[outermost(f.Name())] {
		return false
	}
	w.marks[o.start] = copied
	w.objects = append(w.objects, o)
	return true
}

// mostCaptured bounds the walk through a large fixture.
const mostCaptured = 100_000

// capturedBy returns the objects that a body leads to, and no variable does.
func (w *walker) capturedBy(body func()) map[unsafe.Pointer]bool {
	all := map[unsafe.Pointer]bool{}
	w.walk(w.objectAt(*(*uintptr)(unsafe.Pointer(&body))), func(o object) bool {
		w.marks[o.start] = captured
		all[o.start] = true
		return len(all) < mostCaptured
	})
	return all
}
