package globals

import (
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

const (
	// How long a goroutine has to come to rest, and the parallel tests have to end.
	patience, patienceWithTests = 10 * time.Second, 5 * time.Minute

	// briefWait is far longer than most system calls and waits for a lock. A
	// goroutine that is frozen in one may hold a lock that the world needs.
	briefWait = 200 * time.Millisecond

	// Looking stops the whole process, so it is done less and less often.
	firstPause, longestPause = 100 * time.Microsecond, 50 * time.Millisecond

	// A larger mapping is an arena that is mostly untouched, and stays shared.
	largestMapping = 16 << 20
)

// The goroutines that have outlasted briefWait, and patience, by ordinal. They are not waited for again.
var longWaits, neverResting = map[uint64]bool{}, map[uint64]bool{}

// Restless is the goroutine that kept the process from coming to rest.
type Restless struct {
	Who    trace.Outsider
	IsTest bool // a test that runs in parallel

	ordinal uint64
}

func (r *Restless) Error() string { return r.Who.Func + " is still running" }

func (r *Restless) patience() time.Duration {
	switch {
	case r.IsTest:
		return patienceWithTests
	case neverResting[r.ordinal]:
		return briefWait
	}
	return patience
}

// Take copies the program's variables as they are now. Until Release, the
// program's other goroutines and timers stand still, since they would see the
// world's variables. It first waits for the tests that are running in parallel.
// One image may be taken at a time. The error may be a *Restless.
//
// The body is what each run will call. The tests are its *testing.T and that one's
// parents, which stay as they are even if a variable leads to them.
func Take(body func(), tests []unsafe.Pointer) (*Image, error) {
	vs, err := ownVariables()
	if err != nil {
		return nil, err
	}
	mainModule() // which may not be worked out in a stopped process
	began, awaitedTest := time.Now(), false
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		var im *Image
		var restless *Restless
		waited := time.Since(began)
		rt.Stopped(func() {
			all := listOutsiders()
			if restless = findRestless(all, waited); restless == nil {
				im, err = take(vs, all, body, tests)
			}
		})
		if err != nil {
			im.Release()
			return nil, err
		}
		if im != nil {
			im.startWatch()
			return im, nil
		}
		if restless.IsTest != awaitedTest { // the time that tests took is not a goroutine's
			began, awaitedTest = time.Now(), restless.IsTest
		} else if waited > restless.patience() {
			neverResting[restless.ordinal] = true
			return nil, restless
		}
		time.Sleep(pause)
	}
}

func findRestless(all []outsider, waited time.Duration) (restless *Restless) {
	for _, o := range all {
		brief := o.State == rt.InSyscall || o.State == rt.Locking
		switch {
		case o.isService() || o.isIdle():
		case o.isTest() && !o.Mine:
			return &Restless{Who: o.describe(), IsTest: true}
		case brief && waited > briefWait:
			longWaits[o.Ordinal] = true
		case o.State == rt.Busy || brief && !longWaits[o.Ordinal]:
			restless = &Restless{Who: o.describe(), ordinal: o.Ordinal}
		}
	}
	return restless
}

func take(vs variables, all []outsider, body func(), tests []unsafe.Pointer) (*Image, error) {
	im := &Image{variables: vs, looks: newLooks()}
	im.cool()
	w := newWalker(vs)
	rt.HoldMemory()
	for _, o := range all {
		if o.Test != 0 && o.isIdle() || o.Mine && o.isTest() {
			for _, f := range o.frames {
				w.running[outermost(f.Func)] = true
			}
		}
		if !o.isService() && !o.isIdle() {
			rt.Freeze(o.G)
			im.frozen = append(im.frozen, o)
		}
	}
	w.markShared(im.frozen, tests)
	w.walkVariables(eachProcess, w.copyObject)
	im.adoptTimers(w)
	im.adoptGoroutines(w)
	im.holdTimers(w)
	im.hideWaiters(w)
	im.watchShared(w)
	im.targets, im.captured = w.targets, w.capturedBy(body)
	var mappings []object
	rt.Mapped(func(start unsafe.Pointer, size uintptr) {
		if size <= largestMapping {
			mappings = append(mappings, object{start: start, size: size, mapped: true})
		} else {
			im.remark(trace.Remark{Kind: trace.SharedMapping})
		}
	})
	im.hasMappings = len(mappings) > 0
	return im, im.fill(w.copiedObjects(mappings))
}

// Release lets the rest of the process go on. No run may be under way.
func (im *Image) Release() {
	rt.Stopped(func() {
		for _, q := range im.hidden {
			copy(q.memory, q.saved)
		}
		for _, t := range im.paused {
			rt.ResumeTimer(t)
		}
		for _, o := range im.frozen {
			rt.Thaw(o.G)
		}
		rt.ReleaseMemory()
	})
	if im.writes != nil {
		im.writes.close()
	}
	im.free()
	*im = Image{} // a later Take that came upon it would take all that it leads to for the real process's
}
