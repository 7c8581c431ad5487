package sched

import (
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// With fresh globals, a goroutine that a long-lived sync.Once starts is part of
// its process, as one that init starts is: it is no leak. It ends with the run, so
// the next run must find the Once unused. The image sees to that for a global one.

// capturedOnce is one that the body captures, and that has started a goroutine in this run.
type capturedOnce struct {
	once *sync.Once

	// sync.OnceFunc and its kin keep their function just before their Once, and drop it after the call.
	slot     *unsafe.Pointer
	function unsafe.Pointer
}

func (c capturedOnce) undo() {
	*c.once = sync.Once{}
	if c.slot != nil && *c.slot == nil {
		*c.slot = c.function
	}
}

// isDone reads the flag at the start of a Once, which is set when its function has returned.
func isDone(once *sync.Once) bool { return *(*uint32)(unsafe.Pointer(once)) != 0 }

// enterOnce notes that t is about to call the function of the Once at p.
func (g *freshGlobals) enterOnce(t *Task, p unsafe.Pointer) {
	if t.Once != nil && !isDone(t.Once) || !g.image.Holds(uintptr(p)) && !g.image.Captured(p) {
		return
	}
	t.Once = (*sync.Once)(p)
}

// goInOnce is the hook for a go statement of a task that has been in a Once.
func (g *freshGlobals) goInOnce(t *Task, frame unsafe.Pointer) uintptr {
	switch p := unsafe.Pointer(t.Once); {
	case isDone(t.Once):
		t.Once = nil
	case !g.image.Holds(uintptr(p)):
		g.onces = append(g.onces, captureOnce(p))
	}
	t.InGlobalOnce = t.Once != nil
	result := hook(uint8(trace.OpGo), nil, 0, frame)
	t.InGlobalOnce = false
	return result
}

func captureOnce(p unsafe.Pointer) capturedOnce {
	c := capturedOnce{once: (*sync.Once)(p)}
	object, _ := rt.Object(uintptr(p))
	rt.Pointers(object, func(offset uintptr) {
		if offset == 0 && p == unsafe.Add(object, unsafe.Sizeof(p)) {
			c.slot = (*unsafe.Pointer)(object)
			c.function = *c.slot
		}
	})
	return c
}
