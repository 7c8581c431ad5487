//go:build racelab && linux && (amd64 || arm64)

package syscalls

import "syscall"

func install()                { syscall.RacelabKernel = hooks{} }
func hearAllCalls(hears bool) { syscall.RacelabConfined = hears }
