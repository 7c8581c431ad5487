//go:build amd64 || arm64

package private

import (
	"syscall"
	"unsafe"
)

// The layer never sees C code's system calls, so the kernel is asked to fail those that write elsewhere.

const (
	sysCreateRuleset, sysAddRule, sysRestrictSelf = 444, 445, 446

	// Rights. Version 1 cannot allow a move between folders, and version 3 adds truncation.
	writeFile, changeEntries, moveBetweenFolders, truncate = 1 << 1, 1<<13 - 1<<4, 1 << 13, 1 << 14
)

// fence is a Landlock ruleset. Once a thread is behind it, it is there for good.
type fence struct {
	ruleset uintptr
	behind  map[int]bool // by thread
}

// newFence returns nil if the kernel has none.
func newFence(writable ...string) *fence {
	const askVersion, beneath, openPath = 1, 1, 0x200000
	version, _, errno := syscall.Syscall(sysCreateRuleset, 0, 0, askVersion)
	if errno != 0 || version < 2 {
		return nil
	}
	rights := uint64(writeFile | changeEntries | moveBetweenFolders)
	if version >= 3 {
		rights |= truncate
	}
	ruleset, _, errno := syscall.Syscall(sysCreateRuleset, uintptr(unsafe.Pointer(&rights)), unsafe.Sizeof(rights), 0)
	if errno != 0 {
		return nil
	}
	for _, dir := range writable {
		if fd, err := syscall.Open(dir, openPath|syscall.O_CLOEXEC, 0); err == nil {
			rule := struct {
				rights uint64
				folder int32
			}{rights, int32(fd)}
			_, _, _ = syscall.Syscall6(sysAddRule, ruleset, beneath, uintptr(unsafe.Pointer(&rule)), 0, 0, 0) // or else writes there fail
			_ = syscall.Close(fd)
		}
	}
	return &fence{ruleset, map[int]bool{}}
}

// enter puts the caller's thread behind the fence, with those that it goes on to start.
func (f *fence) enter() {
	const noNewPrivileges = 38
	if thread := syscall.Gettid(); f != nil && !f.behind[thread] {
		f.behind[thread] = true
		_, _, _ = syscall.RawSyscall6(syscall.SYS_PRCTL, noNewPrivileges, 1, 0, 0, 0, 0)
		_, _, _ = syscall.RawSyscall(sysRestrictSelf, f.ruleset, 0, 0) // if it fails, C code is as free as under go test
	}
}
