package corpus

import (
	"encoding/binary"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
)

// edges follows the counters that the compiler puts at each branch of the program's own code.
// No hook tells of those, so it compares them with a copy now and then.
type edges struct {
	counters, seen []byte
	foreign        []bool
	credit         int // the bytes that may be compared
}

// What events pay for, in counters compared. A draw or an answer is a likelier cause of a new branch than a step is.
const perChoice, perStep = 16 << 10, 512

const (
	// A look costs this much besides the counters.
	lookCost = 4 << 10

	// Most have not changed, and are compared so many at a time.
	edgeBlock = 512
)

func (e *edges) begin() {
	if e.counters = rt.Edges(); len(e.seen) != len(e.counters) {
		e.seen, e.foreign = make([]byte, len(e.counters)), foreignEdges()
	}
	clear(e.counters)
	clear(e.seen)
	e.credit = 0
}

// affords adds an event's credit, and reports whether that pays for a look.
func (e *edges) affords(credit int) bool {
	if e.credit += credit; e.credit < lookCost+len(e.counters) {
		return false
	}
	e.credit = 0
	return true
}

// look visits the edges that have been taken since the last look, with their counts then and now.
func (e *edges) look(visit func(edge int, before, now byte)) {
	for from := 0; from < len(e.seen); from += edgeBlock {
		to := min(from+edgeBlock, len(e.seen))
		counters, seen := e.counters[from:to], e.seen[from:to]
		if string(counters) == string(seen) {
			continue
		}
		for i := 0; i < len(seen); i++ {
			if len(seen)-i >= 8 && [8]byte(counters[i:]) == [8]byte(seen[i:]) {
				i += 7
			} else if counters[i] > seen[i] && !e.foreign[from+i] {
				visit(from+i, seen[i], counters[i])
			}
		}
		copy(seen, counters)
	}
}

// foreignEdges marks those of code that is compiled with the program, but is not its own: libraries'
// generic functions, and those that the compiler writes to hash and compare values. Maps call
// the latter as their random seeds decide, so a base would not give the same search twice.
var foreignEdges = sync.OnceValue(func() []bool {
	counters := rt.Edges()
	found := make([]bool, len(counters))
	first := uintptr(unsafe.Pointer(unsafe.SliceData(counters)))
	rt.Functions(func(name string, code []byte) {
		if !isForeign(name, code) {
			return
		}
		for i := range code {
			if edge := addressAt(code[i:]) - first; edge < uintptr(len(counters)) {
				found[edge] = true
			}
		}
	})
	return found
})

func isForeign(name string, code []byte) bool {
	if generated := strings.HasPrefix(name, "type:."); generated || !strings.Contains(name, "[") || len(code) == 0 {
		return generated
	}
	entry := uintptr(unsafe.Pointer(&code[0]))
	file, _ := runtime.FuncForPC(entry).FileLine(entry)
	role, _ := site.RoleOf(file)
	return !role.IsProgram()
}

// addressAt returns the counter that code sets or addresses, if it begins with such an instruction.
func addressAt(code []byte) uintptr {
	pc, word := uintptr(unsafe.Pointer(&code[0])), binary.LittleEndian.Uint32
	switch {
	case runtime.GOARCH == "amd64" && len(code) >= 7 && code[0] == 0xc6 && code[1] == 0x05: // MOVB $1, offset(PC)
		return pc + 7 + uintptr(int32(word(code[2:])))
	case runtime.GOARCH == "arm64" && len(code) >= 8 && pc%4 == 0 && word(code)&0x9f000000 == 0x90000000: // ADRP, and an offset in the page
		pages := int32(word(code)>>5<<13|word(code)>>29&3<<11) >> 11
		return pc&^0xfff + uintptr(pages)<<12 + uintptr(word(code[4:])>>10&0xfff)
	}
	return 0
}
