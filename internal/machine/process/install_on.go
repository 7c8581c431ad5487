//go:build racelab

package process

import (
	"os"
	"runtime"
	"syscall"
)

func install() {
	syscall.RacelabProcess = syscallHooks{}
	os.RacelabProcess = osHooks{}
	runtime.RacelabProcess = runtimeHooks{}
}

// drop closes a file without waiting for the goroutines that are using it.
func drop(f *os.File) { os.RacelabDrop(f) }
