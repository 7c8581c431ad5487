package globals

import (
	"math/bits"
	"os"
	"slices"
	"strings"
	"unsafe"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// A test that asserts on a variable which only a node has changed reads its own
// copy, so the assertion cannot fail. This file finds such looks.

// stack is the return addresses of an access, innermost first. The first few are the runtime's.
type stack [10]uintptr

// touch is the body's access to a hot piece, or its look into a map.
type touch struct {
	addr, size uintptr // 0 for a word or part of one
	write      bool
	isMap      bool
	stack      stack
}

type looks struct {
	// Since the body was entered. A later one may take an earlier one's place.
	touches  [64]touch
	occupied uint64

	// From where nodes have accessed the image: the stacks that are new, and the hashes of earlier ones.
	nodeStacks  [256]stack
	newStacks   int
	knownStacks [4096]uint64

	mapsChanged map[uintptr]bool // in this run: false if the body has, true if only nodes have

	readers  map[stack]reader
	innocent map[trace.Site]bool // lines of the test that write as well, or that nodes run too
	found    []look              // in this run
	told     map[trace.Site]bool
}

func newLooks() looks {
	return looks{mapsChanged: map[uintptr]bool{}, readers: map[stack]reader{}, innocent: map[trace.Site]bool{}, told: map[trace.Site]bool{}}
}

// reader is the code that made an access.
type reader struct {
	test   trace.Site // the innermost line of a test file; zero if none is near
	access frame      // the program's innermost frame
	calls  int        // between the two
}

type look struct {
	reader
	addr      uintptr
	isPointer bool
}

// heed hears of each plain access of the user's module, once a run has a node.
//
//go:nosplit
func heed(addr, size uintptr, write bool, frame unsafe.Pointer) {
	im := inUse
	p := im.of(addr)
	if p == nil || !write && !im.inBody() && im.isKnown(stackHash(frame)) || !p.held.cover(addr) {
		return
	}
	isCold := p.cold.cover(addr)
	if write && (size > pieceSize || !im.stirAt(p, addr) || size > 0 && !im.stirEnd(addr+size-1)) {
		im.due, im.coldWrite = true, addr
	}
	if !isCold || !im.quick { // exact runs also show which lines the nodes run
		im.note(touch{addr: addr, size: size, write: write}, isCold, frame)
	}
}

// stirEnd reports whether the last byte of a write is hot, or not in the image.
//
//go:nosplit
func (im *Image) stirEnd(addr uintptr) bool {
	p := im.of(addr)
	return p == nil || im.stirAt(p, addr) || !p.cold.cover(addr)
}

// Loaded tells of an atomic load.
func (im *Image) Loaded(addr, size uintptr, frame unsafe.Pointer) {
	if len(im.processes) > 1 {
		heed(addr, size, false, frame)
	}
}

// UsedMap tells of an operation on a map or a sync.Map.
func (im *Image) UsedMap(addr uintptr, write bool, frame unsafe.Pointer) {
	switch {
	case len(im.processes) == 1 || !im.Holds(addr):
	case write:
		onlyNodes, known := im.mapsChanged[addr]
		im.mapsChanged[addr] = !im.inBody() && (onlyNodes || !known)
	default:
		im.note(touch{addr: addr, isMap: true}, false, frame)
	}
}

//go:nosplit
func (im *Image) inBody() bool { return im.current == im.processes[0] }

//go:nosplit
func (l *looks) isKnown(hash uint64) bool { return l.knownStacks[hash>>52] == hash }

//go:nosplit
func stackHash(frame unsafe.Pointer) (hash uint64) {
	for i := 0; i < len(stack{}) && frame != nil; i, frame = i+1, site.Caller(frame) {
		hash = bits.RotateLeft64(hash, 7) + uint64(site.ReturnAddress(frame))
	}
	return hash * choice.Golden
}

//go:nosplit
func (im *Image) note(t touch, isCold bool, frame unsafe.Pointer) {
	hash := stackHash(frame)
	for i := 0; i < len(t.stack) && frame != nil; i, frame = i+1, site.Caller(frame) {
		t.stack[i] = site.ReturnAddress(frame)
	}
	switch known := &im.knownStacks[hash>>52]; {
	case im.inBody() && !isCold:
		slot := (hash + uint64(t.addr)) * choice.Golden >> 58
		im.touches[slot] = t
		im.occupied |= 1 << slot
	case !im.inBody() && *known != hash && im.newStacks < len(im.nodeStacks):
		*known, im.nodeStacks[im.newStacks] = hash, t.stack
		im.newStacks++
	}
}

// judgeTouches comes at the end of a process's turn. No other process has changed anything during that.
func (im *Image) judgeTouches() {
	for ; im.newStacks > 0; im.newStacks-- {
		im.innocent[im.readerOf(&im.nodeStacks[im.newStacks-1]).test] = true
	}
	for ; im.occupied != 0; im.occupied &= im.occupied - 1 {
		t := &im.touches[bits.TrailingZeros64(im.occupied)]
		switch r := im.readerOf(&t.stack); {
		case r.test.File == "" || im.innocent[r.test] || im.told[r.test]:
		case t.write:
			im.innocent[r.test] = r.calls == 0
		case im.onlyNodesChanged(t):
			im.found = append(im.found, look{r, t.addr, !t.isMap && im.isPointer(t.addr)})
		}
	}
}

func (im *Image) onlyNodesChanged(t *touch) bool {
	if t.isMap {
		return im.mapsChanged[t.addr]
	}
	r := im.pieceAround(t.addr)
	end := t.addr + t.size
	if t.size == 0 {
		end = (t.addr + wordSize) &^ (wordSize - 1)
	}
	c, from, to := im.hot.at(im.of(t.addr).hotAt(t.addr)), t.addr-r.from, min(end, r.to)-r.from
	return string(c.memory()[from:to]) == string(c.pristine[from:to]) && slices.ContainsFunc(im.processes[1:], func(p *Process) bool {
		addr := t.addr
		for addr < r.from+to && !im.cells.hasChanged(&p.values, addr) {
			addr++
		}
		return addr < r.from+to
	})
}

// containers are the standard packages through which a read is still their caller's own.
var containers = []string{"sync/atomic", "bytes", "strings", "maps", "slices", "container/list", "expvar"}

// furthestGetter is how many calls from a test a read may be, and still count as the test's.
const furthestGetter = 3

func (l *looks) readerOf(s *stack) reader {
	r, known := l.readers[*s]
	if known {
		return r
	}
	frames := framesOf(slices.DeleteFunc(slices.Clone(s[:]), func(pc uintptr) bool { return pc == 0 }))
	first := slices.IndexFunc(frames, func(f frame) bool {
		isContainer := layout.IsRuntime(f.pkg) || slices.Contains(containers, f.pkg) || strings.HasPrefix(f.Func, "sync.(*Map)")
		return f.role.IsProgram() || f.role == layout.Standard && !isContainer
	})
	if first >= 0 && frames[first].role.IsProgram() {
		frames = frames[first:min(first+furthestGetter+1, len(frames))]
		if i := slices.IndexFunc(frames, func(f frame) bool { return strings.HasSuffix(f.File, "_test.go") }); i >= 0 {
			r = reader{test: frames[i].Site, access: frames[0], calls: i}
		}
	}
	l.readers[*s] = r
	return r
}

func (im *Image) endLooks() {
	clear(im.mapsChanged)
	if im.mixed {
		im.found = nil
	}
}

func (im *Image) reportLooks() {
	for _, l := range im.found {
		if im.innocent[l.test] || im.told[l.test] {
			continue
		}
		im.told[l.test] = true
		remark := trace.Remark{Kind: trace.OwnCopy, Variable: im.nameOf(l.addr), Site: l.test}
		if l.isCheck(remark.Variable) {
			remark.Kind = trace.BlindCheck
		}
		im.remark(remark)
	}
	im.found = im.found[:0]
}

// isCheck tells the test's own look from that of a client, which reads a setting
// or a logger of its process for its own use. An inlined getter counts as its caller's line.
func (l *look) isCheck(variable string) bool {
	if l.isPointer {
		return l.calls == 0 && mentions(l.test, variable[strings.LastIndexByte(variable, '.')+1:])
	}
	return l.calls == 0 || l.calls == 1 && l.access.role == layout.User && mentions(l.access.Site, "return ")
}

func mentions(at trace.Site, word string) bool {
	text, _ := os.ReadFile(at.File) // without the source it mentions nothing
	lines := strings.Split(string(text), "\n")
	return at.Line <= len(lines) && strings.Contains(lines[at.Line-1], word)
}
