package patch

import (
	"fmt"
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
)

// patchSyscalls shows Linux's system calls to the engine before the kernel. Package
// os, x/sys/unix and translated C all end in these four functions, so no file
// operation needs an edit of its own. Package syscalls is the other side.
func patchSyscalls(t *tree) {
	const calls = "syscall/syscall_linux.go"
	t.add("runtime/sim_syscall.go", "runtime/sim_mapped.go", "syscall/sim_calls_linux.go")
	const three, six = "trap, a1, a2, a3, 0, 0, 0", "trap, a1, a2, a3, a4, a5, a6"
	divert := func(function string, blocks bool, arguments string) {
		t.enter(calls, function, fmt.Sprintf("if racelabDiverts() { low, high := simStack(); return racelabServe(low, high, %t, %s) }", blocks, arguments))
	}
	divert("Syscall", true, three)
	divert("Syscall6", true, six)
	divert("RawSyscall", false, three)
	divert("RawSyscall6", false, six)
	t.after(calls, "Syscall", "runtime_exitsyscall()", "; racelabNoteMapping(trap, a1, a2, a3, 0, r1, err)")
	t.after(calls, "Syscall6", "runtime_exitsyscall()", "; racelabNoteMapping(trap, a1, a2, a3, a4, r1, err)")
	t.replace(calls, "RawSyscall", "return RawSyscall6("+three+")",
		"r1, r2, err = RawSyscall6("+three+"); racelabNoteMapping(trap, a1, a2, a3, 0, r1, err); return")

	// These go to the kernel by other ways.
	for _, arch := range []string{"amd64", "arm64"} {
		t.replace("syscall/zsyscall_linux_"+arch+".go", "Umask", "rawSyscallNoError", "racelabRawNoError")
	}
	t.enter(calls, "AllThreadsSyscall", inProcess("return RawSyscall6("+three+")"))
	t.enter(calls, "AllThreadsSyscall6", inProcess("return RawSyscall6("+six+")"))
	for id := range strings.FieldsSeq("groups egid euid gid regid resgid resuid reuid uid") {
		t.replaceAll(calls, "Set"+id, "cgo_libc_set"+id+" == nil", "$0 || simProgram()")
	}

	// The child of a vfork shares the engine's memory, and must keep out of it.
	t.replace("syscall/exec_linux.go", "doCheckClonePidfd", "RawSyscall", "rawSyscallNoError")
	t.enter("syscall/exec_linux.go", "forkAndExecInChild", "racelabStarting()")

	// And this one through the runtime.
	t.enter("internal/syscall/unix/fcntl_unix.go", "Fcntl", fmt.Sprintf("if fd >= %d || syscall.RacelabOwnsStream(fd) { "+
		"r, _, e := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), uintptr(cmd), uintptr(arg)); if e != 0 { return -1, e }; return int(r), nil }",
		rt.FirstDiskDescriptor))

	// Touching a mapping past the end of its file would otherwise end the process.
	t.replaceAll("runtime/signal_unix.go", "sigpanic", "if gp.paniconfault", "if !gp.paniconfault { simMemoryFault(gp.sig == _SIGBUS) }; $0")
}
