//go:build !race

package atomic

const simAliases = false

func simLend(any) simPointer           { return nil }
func simTakeBack(any, simPointer, any) {}
