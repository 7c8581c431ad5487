package linked

// Each package that calls the patched runtime gets a copy of this file.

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

//go:linkname simProgram runtime.simProgram
func simProgram() bool

//go:linkname simSecret runtime.simSecret
func simSecret() uint64

//go:linkname simStartingUp runtime.simStartingUp
func simStartingUp() bool

//go:linkname simStartUpActs runtime.simStartUpActs
func simStartUpActs(what uint16, name string)

//go:linkname simStartUpEnds runtime.simStartUpEnds
func simStartUpEnds()

//go:linkname simSeedVaries runtime.simSeedVaries
//go:noescape
func simSeedVaries(words ...uint64) bool
