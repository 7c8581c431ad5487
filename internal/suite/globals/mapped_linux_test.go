package globals

import (
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

func mapMemory() []byte {
	memory, err := syscall.Mmap(-1, 0, 1<<16, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		panic(err)
	}
	return memory
}

// An allocator written in Go, such as a translated C library's, has half of its state here.
var arena = mapMemory()

func TestMemoryThatInitMappedIsEachProcesssOwn(t *testing.T) {
	check(t, func(t *sim.T) {
		onNodes(t, func(name string) {
			require.Zero(t, arena[5000], "%s sees what another process wrote", name)
			arena[5000] = 1
			_, _, errno := syscall.Syscall(syscall.SYS_MUNMAP, uintptr(unsafe.Pointer(&arena[0])), uintptr(len(arena)), 0)
			require.Zero(t, errno)
		})
	})
}

func TestMemoryThatARunMappedEndsWithIt(t *testing.T) {
	var memory []byte
	check(t, func(*sim.T) { memory = mapMemory() }, sim.Workers(1))
	require.ErrorIs(t, syscall.Madvise(memory, syscall.MADV_NORMAL), syscall.ENOMEM)
}
