package patch

import (
	"fmt"

	"github.com/racelab/racelab/internal/build/rt"
)

// patchDisk shows a world's system calls to the engine before the kernel. Package
// os, x/sys/unix and translated C all end in these three functions, so no file
// operation needs an edit of its own. Package disk/syscalls is the other side.
func patchDisk(t *tree) {
	const calls = "syscall/syscall_linux.go"
	t.add("runtime/sim_syscall.go", "syscall/sim_disk_linux.go")
	divert := func(results, arguments string) string {
		return "if simDiverts() { var done bool; done, " + results + " = simSyscall(trap, " + arguments + "); if done { return a1, 0, Errno(a2) } }"
	}
	const six = "a1, a2, a3, a4, a5, a6"
	t.enter(calls, "Syscall", divert("a1, a2, a3, _, _, _", "a1, a2, a3, 0, 0, 0"))
	t.enter(calls, "Syscall6", divert(six, six))
	t.enter(calls, "RawSyscall6", divert(six, six))

	// This one goes to the kernel through the runtime.
	t.enter("internal/syscall/unix/fcntl_unix.go", "Fcntl", fmt.Sprintf("if fd >= %d { "+
		"r, _, e := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), uintptr(cmd), uintptr(arg)); if e != 0 { return -1, e }; return int(r), nil }",
		rt.FirstDiskDescriptor))

	// Touching a mapping past the end of its file would otherwise end the process.
	t.replaceAll("runtime/signal_unix.go", "sigpanic", "if gp.paniconfault", "if !gp.paniconfault { simMemoryFault(gp.sig == _SIGBUS) }; $0")
}
