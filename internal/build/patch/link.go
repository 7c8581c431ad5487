package patch

import (
	"fmt"
	"path"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// link lets a package of the standard library call the patched runtime.
func (t *tree) link(dir string) {
	t.create(dir+"/sim_link.go", "package "+path.Base(dir)+`

import "unsafe"

//go:linkname simActive runtime.simActive
func simActive() bool

//go:linkname simCall runtime.simCall
//go:noescape
func simCall(op uint8, p unsafe.Pointer, n uintptr) uintptr

//go:linkname simRand runtime.simRand
func simRand() uint64

//go:linkname simOrder runtime.simOrder
func simOrder() uint64

type simPointer = unsafe.Pointer
`)
}

// call returns the code that tells the engine about an operation on an object.
func call[Op trace.Op | rt.Call](op Op, object string) string {
	return fmt.Sprintf("simCall(%d, simPointer(%s), 0)", op, object)
}

// notice returns the code that reports the use of a feature which a world
// replaces. It yields 1 if the caller is in a world and outside the standard library.
func notice(f rt.Feature) string {
	return fmt.Sprintf("simCall(%d, nil, %d)", rt.CallNotice, f)
}

// callNames gives the payload files the numbers of the calls that they make.
func callNames() string {
	return fmt.Sprintf(`
const (
	simOpRead, simOpWrite = %d, %d
	simCallChoose, simCallPanic, simCallClock, simCallOrder, simCallNotice = %d, %d, %d, %d, %d
	simSharedTimer = %d
)`, trace.OpRead, trace.OpWrite, rt.CallChoose, rt.CallPanic, rt.CallClock, rt.CallOrder, rt.CallNotice, rt.SharedTimer)
}
