//go:build race

package atomic

import "unsafe"

const simAliases = true

//go:linkname simLend runtime.simLend
//go:noescape
func simLend(x any) unsafe.Pointer

//go:linkname simTakeBack runtime.simTakeBack
//go:noescape
func simTakeBack(x any, own unsafe.Pointer, stored any)
