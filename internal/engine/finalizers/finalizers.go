// Package finalizers keeps those that a run has set, and its cleanups, and finds the ones that are due.
//
// It holds their objects, so that the real collector's timing decides nothing. At a
// moment that the run has chosen it lets go of them for the length of one collection.
package finalizers

import (
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/nodes"
)

// Entry is a finalizer, or a cleanup.
type Entry struct {
	Object unsafe.Pointer
	Run    func(object unsafe.Pointer) // nil once it has been removed
	Life   *nodes.Life                 // that set it

	id     uint64 // of a cleanup, which is not given its object back
	handle *uintptr
	offset uintptr
	back   atomic.Pointer[byte]
}

// Table is that of one run. The zero value is empty.
type Table struct {
	entries  []*Entry // in the order in which they were set
	byObject map[uintptr]*Entry
	byID     map[uint64]*Entry
	survived int // the last collection
}

// Any reports whether some entry may yet be due.
func (t *Table) Any() bool { return len(t.byObject)+len(t.byID) > 0 }

// leastCrowd is how many more entries make a collection due, since the objects that are held here take memory.
const leastCrowd = 4096

// Crowded reports whether that many have come since the last one.
func (t *Table) Crowded() bool { return len(t.entries) > 2*t.survived+leastCrowd }

// Add takes a finalizer or a cleanup. It reports false if the object has a finalizer already.
func (t *Table) Add(f rt.Finalizer, life *nodes.Life) bool {
	if t.byObject == nil {
		t.byObject, t.byID = map[uintptr]*Entry{}, map[uint64]*Entry{}
	}
	e := &Entry{Object: f.Object, Life: life, id: f.ID}
	if cleanup := f.Cleanup; cleanup != nil {
		e.Run, t.byID[f.ID] = func(unsafe.Pointer) { cleanup() }, e
	} else if t.byObject[uintptr(f.Object)] != nil {
		return false
	} else {
		pointer, function := reflect.TypeOf(f.Typed), reflect.ValueOf(f.Func)
		e.Run = func(object unsafe.Pointer) {
			function.Call([]reflect.Value{reflect.NewAt(pointer.Elem(), object).Convert(pointer)})
		}
		t.byObject[uintptr(f.Object)] = e
	}
	t.entries = append(t.entries, e)
	return true
}

// Remove takes back an object's finalizer, or else the cleanup with an id.
func (t *Table) Remove(object unsafe.Pointer, id uint64) {
	e := t.byID[id]
	if id == 0 {
		e = t.byObject[uintptr(object)]
	}
	if e != nil {
		t.forget(e)
		e.Run, e.Object = nil, nil
	}
}

func (t *Table) forget(e *Entry) {
	if e.id != 0 {
		delete(t.byID, e.id)
	} else {
		delete(t.byObject, uintptr(e.Object))
	}
}

// Collect removes and returns the entries whose objects nothing else leads to. It looks at
// some finalizers besides, only this once. The world must be at rest, and the caller inside Enter.
func (t *Table) Collect(besides []*Entry) (due []*Entry) {
	t.entries = slices.DeleteFunc(t.entries, func(e *Entry) bool {
		if e.Run != nil && e.Life != nil && e.Life.Ended() {
			t.Remove(e.Object, e.id)
		}
		return e.Run == nil
	})
	all := slices.Concat(t.entries, besides)
	for _, e := range all {
		e.lend()
	}
	runtime.GC()
	revived := map[*uintptr]unsafe.Pointer{} // by handle
	for _, e := range all {
		if e.id == 0 && e.takeBack() {
			revived[e.handle] = e.Object
		}
	}
	t.entries = t.entries[:0]
	for i, e := range all {
		if e.id != 0 {
			if e.Object = revived[e.handle]; e.Object == nil { // a cleanup waits for its object's finalizer
				e.Object = e.survivor()
			}
		}
		if e.Object == nil || e.id == 0 && revived[e.handle] != nil {
			t.forget(e)
			due = append(due, e)
		} else if i < len(all)-len(besides) {
			t.entries = append(t.entries, e)
		}
	}
	t.survived = len(t.entries)
	return due
}

func (e *Entry) lend() {
	start, _ := rt.Object(uintptr(e.Object))
	e.handle, e.offset = rt.WeakHandle(e.Object), uintptr(e.Object)-uintptr(start)
	if e.id == 0 {
		runtime.SetFinalizer((*byte)(e.Object), nil)
		runtime.SetFinalizer((*byte)(e.Object), func(object *byte) { e.back.Store(object) })
	}
	e.Object = nil
}

func (e *Entry) survivor() unsafe.Pointer {
	if start := *(*unsafe.Pointer)(unsafe.Pointer(e.handle)); start != nil {
		return unsafe.Add(start, e.offset)
	}
	return nil
}

// takeBack undoes lend for a finalizer, and reports whether that is due.
func (e *Entry) takeBack() bool {
	if e.Object = e.survivor(); e.Object != nil {
		runtime.SetFinalizer((*byte)(e.Object), nil)
		return false
	}
	for e.back.Load() == nil { // the runtime's goroutine is on its way
		runtime.Gosched()
	}
	e.Object = unsafe.Pointer(e.back.Swap(nil))
	return true
}
