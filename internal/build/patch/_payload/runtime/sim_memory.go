package runtime

// What the engine reads to copy package-level variables, and all that they lead to.

import (
	"internal/goarch"
	"unsafe"
)

// SimStopped calls f while no other goroutine runs and the collector is idle.
// f may allocate, and must not block.
func SimStopped(f func()) {
	stopped := stopTheWorldGC(stwUnknown)
	f()
	startTheWorldGC(stopped)
}

// SimSections visits the memory that holds variables. The mask has a bit for
// each word that is a pointer, and is nil if none is.
func SimSections(visit func(start unsafe.Pointer, size uintptr, mask *byte)) {
	m := &firstmoduledata
	section := func(from, to uintptr, mask *byte) { visit(unsafe.Pointer(from), to-from, mask) }
	section(m.noptrdata, m.enoptrdata, nil)
	section(m.data, m.edata, m.gcdatamask.bytedata)
	section(m.bss, m.ebss, m.gcbssmask.bytedata)
	section(m.noptrbss, m.enoptrbss, nil)
}

// SimObject returns the heap object that p points into, or nil.
func SimObject(p uintptr) (start unsafe.Pointer, size uintptr) {
	s := spanOfHeap(p)
	if s == nil {
		return nil, 0
	}
	base := s.base() + s.objIndex(p)*s.elemsize
	return unsafe.Pointer(base), min(s.elemsize, s.limit-base) // a large object ends before its last page does
}

// SimPointers visits the offsets of a heap object's pointers, in order.
func SimPointers(object unsafe.Pointer, visit func(offset uintptr)) {
	start := uintptr(object)
	s := spanOfHeap(start)
	if s.spanclass.noscan() {
		return
	}
	end := min(start+s.elemsize, s.limit) // a large array's pattern would repeat to the end of its last page
	pointers := s.typePointersOfUnchecked(start)
	for {
		var slot uintptr
		if pointers, slot = pointers.next(end); slot == 0 {
			return
		}
		visit(slot - start)
	}
}

// SimSpecials visits each object that has a finalizer, with that function, and
// the cell behind each weak pointer, with 0. The world must be stopped.
func SimSpecials(visit func(object, finalizer uintptr)) {
	for i := 0; i < len(mheap_.allspans); i++ { // the list moves when visit grows the heap
		s := mheap_.allspans[i]
		if s.state.get() != mSpanInUse {
			continue
		}
		n := 0
		for sp := s.specials; sp != nil; sp = sp.next {
			n++
		}
		found := make([][2]uintptr, 0, n) // first, since allocating may sweep, which edits the list
		for sp := s.specials; sp != nil && len(found) < n; sp = sp.next {
			switch sp.kind {
			case _KindSpecialFinalizer:
				found = append(found, [2]uintptr{s.base() + uintptr(sp.offset), (*specialfinalizer)(unsafe.Pointer(sp)).fn.fn})
			case _KindSpecialWeakHandle:
				found = append(found, [2]uintptr{uintptr(unsafe.Pointer((*specialWeakHandle)(unsafe.Pointer(sp)).handle)), 0})
			}
		}
		for _, f := range found {
			visit(f[0], f[1])
		}
	}
}

// SimHoldMemory keeps the runtime from writing to the program's objects: it
// empties each sync.Pool, closes the blocks that small values are being packed
// into, puts off finalizers, and shrinks no stack, which would lock the channels
// that it waits on. The world must be stopped.
func SimHoldMemory() {
	if poolcleanup != nil {
		poolcleanup()
		poolcleanup() // the first only ages the items
	}
	for _, pp := range allp {
		if c := pp.mcache; c != nil {
			c.tiny, c.tinyoffset = 0, 0
		}
	}
	debug.gcshrinkstackoff++
	simHeld.Store(true)
}

func SimReleaseMemory() {
	debug.gcshrinkstackoff--
	simHeld.Store(false)
}

// SimReserve returns memory that the collector neither scans nor counts.
func SimReserve(size uintptr) unsafe.Pointer { return sysAlloc(size, &memstats.other_sys, "racelab") }

func SimUnreserve(start unsafe.Pointer, size uintptr) { sysFree(start, size, &memstats.other_sys) }

// SimStackPointers visits the live pointers of a parked goroutine that lead out of its stack.
func SimStackPointers(handle unsafe.Pointer, visit func(p uintptr)) {
	type variable struct {
		start, size, words uintptr
		mask               *byte
		live               bool
	}
	gp := (*g)(handle)
	var variables []variable // those whose address is taken; only a pointer to one shows that it is live
	var pending []uintptr
	scan := func(start, words uintptr, mask *byte) {
		for i := range words {
			if *addb(mask, i/8)>>(i%8)&1 != 0 {
				pending = append(pending, *(*uintptr)(unsafe.Pointer(start + i*goarch.PtrSize)))
			}
		}
	}
	var u unwinder
	for u.init(gp, 0); u.valid(); u.next() {
		frame := &u.frame
		locals, args, objects := frame.getStackMap(false)
		scan(frame.varp-uintptr(locals.n)*goarch.PtrSize, uintptr(locals.n), locals.bytedata)
		scan(frame.argp, uintptr(args.n), args.bytedata)
		for i := range objects {
			o, base := &objects[i], frame.varp
			if o.off >= 0 {
				base = frame.argp
			}
			if start := base + uintptr(o.off); frame.varp != 0 && start >= frame.sp {
				bytes, mask := o.gcdata()
				variables = append(variables, variable{start: start, size: uintptr(o.size), words: bytes / goarch.PtrSize, mask: mask})
			}
		}
	}
	for d := gp._defer; d != nil; d = d.link {
		pending = append(pending, *(*uintptr)(unsafe.Pointer(&d.fn)))
	}
	for len(pending) > 0 {
		p := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if p < gp.stack.lo || p >= gp.stack.hi {
			visit(p)
			continue
		}
		for i := range variables {
			if v := &variables[i]; p-v.start < v.size && !v.live {
				v.live = true
				scan(v.start, v.words, v.mask)
			}
		}
	}
}
