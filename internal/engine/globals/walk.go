package globals

import (
	"iter"
	"maps"
	"runtime"
	"slices"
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
		rt.Pointers(o.start, visit)
	}
}

func (o object) pointerAt(offset uintptr) uintptr { return *(*uintptr)(unsafe.Add(o.start, offset)) }

func (o object) isNameless() bool { return o.static == nil || o.static.owner == nameless }

type mark uint8

const (
	unseen   mark = iota
	internal      // the runtime or package testing uses it
	shared        // the rest of the standard library does, or it stands for something real
	watched       // it is shared, and the program's variables lead to it
	copied        // it is in the image
	timed         // a timer that the image leads to
	captured      // only the body leads to it
)

// walker sorts the objects that variables lead to. It works while nothing changes those.
type walker struct {
	variables   variables
	staticMarks map[*variable]*mark
	heapMarks   map[uintptr]*[pageWords]mark // by page, and by the word at which an object starts

	root    *variable          // from which the present walk began, if any
	targets [][]unsafe.Pointer // of the copied objects' pointers, in blocks, so that growing leaves no garbage
	timers  []rt.Timer         // those marked timed
	borders []border

	// running holds the tests' functions that are on a stack. What a closure of
	// theirs captures is a local variable, even if a global holds that closure.
	running map[string]bool
}

// border is a shared object that one of the program's variables leads to.
type border struct {
	object
	root *variable
}

func newWalker(vs variables) *walker {
	return &walker{variables: vs, staticMarks: map[*variable]*mark{}, heapMarks: map[uintptr]*[pageWords]mark{}, running: map[string]bool{}}
}

func (w *walker) markOf(o object) *mark {
	if o.static != nil {
		return entry(w.staticMarks, o.static)
	}
	start := uintptr(o.start)
	return &entry(w.heapMarks, start&^(pageSize-1))[start%pageSize/wordSize]
}

func entry[K comparable, V any](all map[K]*V, key K) *V {
	v := all[key]
	if v == nil {
		v = new(V)
		all[key] = v
	}
	return v
}

func (w *walker) markAt(p unsafe.Pointer) mark { return *w.markOf(w.variables.objectAt(uintptr(p))) }

// walk offers root, and each object that it leads to, to enter, which marks
// it and says whether to follow its pointers. It goes into no other named variable.
func (w *walker) walk(root object, enter func(object, *mark) bool) {
	var todo []uintptr
	visit := func(o object) {
		if o.start != nil && enter(o, w.markOf(o)) {
			o.eachPointer(func(offset uintptr) {
				if p := o.pointerAt(offset); p != 0 {
					todo = append(todo, p)
				}
			})
		}
	}
	for visit(root); len(todo) > 0; {
		o := w.variables.objectAt(todo[len(todo)-1])
		if todo = todo[:len(todo)-1]; o.isNameless() {
			visit(o)
		}
	}
}

func (w *walker) walkVariables(of owner, enter func(object, *mark) bool) {
	for i := range w.variables {
		if w.root = &w.variables[i]; w.root.owner == of {
			w.walk(staticObject(w.root), enter)
		}
	}
	w.root = nil
}

// markShared finds what must never be restored. The real process also knows the
// program's and the engine's callbacks, timers and parked goroutines, but does not use what lies behind them.
func (w *walker) markShared(frozen []outsider, tests []unsafe.Pointer) {
	for _, o := range frozen {
		tests = append(tests, o.Internals...)
	}
	for _, p := range tests {
		*w.markOf(w.variables.objectAt(uintptr(p))) = internal
	}
	rt.Specials(func(p, finalizer uintptr) {
		switch m := w.markOf(w.variables.objectAt(p)); {
		case finalizer == 0: // the collector clears a weak pointer's cell
			*m = internal
		case roleOf(packageOf(runtime.FuncForPC(finalizer).Name())) == layout.Standard: // a file that is closed stays closed
			*m = shared
		}
	})
	w.walkVariables(theRuntime, w.sharing(internal))
	w.walkVariables(theProcess, w.sharing(shared))
}

func (w *walker) sharing(as mark) func(object, *mark) bool {
	return func(o object, m *mark) bool {
		if _, isTimer := w.timerAt(o); isTimer || *m != unseen {
			return false
		}
		if f := functionOf(o.start, o.size); f != nil && o.static == nil && !isStandard(f.Name()) {
			return false
		}
		*m = as
		return true
	}
}

// IsProgram reports whether a function or a variable is the user's or a dependency's.
func IsProgram(symbol string) bool { return roleOf(packageOf(symbol)).IsProgram() }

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
	if o := w.variables.objectAt(p); o.isNameless() {
		w.walk(o, w.copyObject)
	}
}

func (w *walker) copyObject(o object, m *mark) bool {
	if *m != copied && o.static == nil {
		w.keepAlive(o.start)
	}
	if *m == shared && w.root != nil && IsProgram(w.root.name) {
		*m = watched
		w.borders = append(w.borders, border{o, w.root})
	}
	if *m != unseen {
		return false
	}
	if timer, ok := w.timerAt(o); ok { // the runtime links it by its address, so it cannot be exchanged
		*m = timed
		w.timers = append(w.timers, timer)
		w.copyFrom(uintptr(timer.Channel))
		w.copyFrom(uintptr(timer.Func))
		return false
	}
	if f := functionOf(o.start, o.size); f != nil && o.static == nil && w.running[outermost(f.Name())] {
		return false
	}
	*m = copied
	return true
}

func (w *walker) keepAlive(p unsafe.Pointer) {
	const block = 4096
	if len(w.targets) == 0 || len(w.targets[len(w.targets)-1]) == block {
		w.targets = append(w.targets, make([]unsafe.Pointer, 0, block))
	}
	last := &w.targets[len(w.targets)-1]
	*last = append(*last, p)
}

// copiedObjects yields the static ones, those of the heap, and then some more. The first two are each in order.
func (w *walker) copiedObjects(more []object) iter.Seq[object] {
	return func(yield func(object) bool) {
		for i := range w.variables {
			if m := w.staticMarks[&w.variables[i]]; m != nil && *m == copied && !yield(staticObject(&w.variables[i])) {
				return
			}
		}
		for _, start := range slices.Sorted(maps.Keys(w.heapMarks)) {
			for word, m := range w.heapMarks[start] {
				if m == copied && !yield(w.variables.objectAt(start+uintptr(word)*wordSize)) {
					return
				}
			}
		}
		slices.Values(more)(yield)
	}
}

// mostCaptured bounds the walk through a large fixture.
const mostCaptured = 100_000

// capturedBy returns the objects that a body leads to, and no variable does.
func (w *walker) capturedBy(body func()) map[unsafe.Pointer]bool {
	all := map[unsafe.Pointer]bool{}
	w.walk(w.variables.objectAt(*(*uintptr)(unsafe.Pointer(&body))), func(o object, m *mark) bool {
		if *m != unseen {
			return false
		}
		*m, all[o.start] = captured, true
		return len(all) < mostCaptured
	})
	return all
}
