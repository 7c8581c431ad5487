//go:build race

package runtime

// Processes have variables of their own at one address. The detector is told of
// another address for each, so that it keeps their accesses and their locks apart.

import "unsafe"

//go:nosplit
func simAlias(p unsafe.Pointer) unsafe.Pointer {
	if gp := getg().m.curg; gp != nil && simIn(gp) && Sim.Alias != nil {
		if own := Sim.Alias(uintptr(p)); own != 0 {
			return unsafe.Pointer(own)
		}
	}
	return p
}

//go:nosplit
func racereadpc(addr unsafe.Pointer, callpc, pc uintptr) { rawracereadpc(simAlias(addr), callpc, pc) }

//go:nosplit
func racewritepc(addr unsafe.Pointer, callpc, pc uintptr) { rawracewritepc(simAlias(addr), callpc, pc) }

// The detector performs an atomic operation itself, so the value has to be at the alias meanwhile.

// simLend copies what x points to, and returns where; or nil if that has no alias.
//
//go:linkname simLend
func simLend(x any) unsafe.Pointer {
	e := efaceOf(&x)
	own := simAlias(e.data)
	if own == e.data {
		return nil
	}
	memmove(own, e.data, (*ptrtype)(unsafe.Pointer(e._type)).Elem.Size_)
	return own
}

// simTakeBack also keeps the stored value alive, since the collector does not look at an alias.
//
//go:linkname simTakeBack
func simTakeBack(x any, own unsafe.Pointer, stored any) {
	e := efaceOf(&x)
	typedmemmove((*ptrtype)(unsafe.Pointer(e._type)).Elem, e.data, own)
	KeepAlive(stored)
}
