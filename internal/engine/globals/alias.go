package globals

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
)

// The race detector keeps its history by address. It knows the body's variables
// by their own, and a node's by a place in a block that stands for that process.

// inUse is the image of the run in progress. The runtime calls plain
// functions, since the wrapper of a method value could grow the stack.
var inUse *Image

// takeAliases tells the race detector whose variables are in memory.
func (im *Image) takeAliases(p *Process) {
	if !rt.RaceEnabled {
		return
	}
	rt.Shared().Alias = nil
	if p != im.processes[0] {
		if p.aliases == nil {
			p.aliases = unsafe.SliceData(make([]byte, im.size())) // mostly never touched
		}
		rt.Shared().Alias = alias
	}
}

//go:nosplit
func alias(addr uintptr) uintptr {
	p := inUse.of(addr)
	if p == nil || !p.held.cover(addr) {
		return 0
	}
	return uintptr(unsafe.Pointer(inUse.current.aliases)) + p.index*pageSize + addr%pageSize
}
