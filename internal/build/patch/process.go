package patch

import (
	"fmt"
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// patchProcess gives each simulated process its environment, pid, signals and
// exit. Package process is the other side of this file's topics.
func patchProcess(t *tree) {
	t.link("syscall")
	t.add("syscall/sim_process.go", "os/sim_process.go")
	for _, path := range []string{"syscall/env_unix.go", "syscall/env_windows.go"} {
		t.enter(path, "Getenv", inProcess("return RacelabProcess.Getenv(key)"))
		t.enter(path, "Setenv", inProcess("return RacelabProcess.Setenv(key, value)"))
		t.enter(path, "Unsetenv", inProcess("return RacelabProcess.Unsetenv(key)"))
		t.enter(path, "Clearenv", inProcess("RacelabProcess.Clearenv(); return"))
		t.enter(path, "Environ", inProcess("return RacelabProcess.Environ()"))
	}

	const exec = "os/exec.go"
	for _, name := range []string{"Getpid", "Getppid"} {
		t.enter(exec, name, inProcess("return syscall.RacelabProcess."+name+"()"))
		for _, platform := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"} {
			t.enter("syscall/zsyscall_"+platform+".go", name, inProcess("return RacelabProcess."+name+"()"))
		}
	}
	t.enter(exec, "FindProcess", "if simProgram() && RacelabProcess.Simulates(pid) { return newPIDProcess(pid), nil }")
	t.enter(exec, "Process.Signal", "if s, ok := sig.(syscall.Signal); ok && simProgram() && RacelabProcess.Simulates(p.Pid) { "+
		"if _, err := syscall.RacelabProcess.Kill(p.Pid, s); err != 0 { return ErrProcessDone }; return nil }")
	for _, path := range []string{"syscall/zsyscall_darwin_amd64.go", "syscall/zsyscall_darwin_arm64.go"} {
		t.enter(path, "kill", inProcess("if done, e := RacelabProcess.Kill(pid, Signal(signum)); done { return errnoErr(e) }"))
	}

	const signals = "os/signal/signal.go"
	t.link("os/signal")
	t.enter(signals, "Notify", "if simActive() && (c != nil || !simProgram()) { "+notice(trace.Signals)+"; "+inProcess("os.RacelabProcess.Notify(c, append([]os.Signal(nil), sig...))")+"; return }")
	t.enter(signals, "Stop", "if simActive() { "+inProcess("os.RacelabProcess.Stop(c)")+"; return }")
	t.enter(signals, "Ignore", inProcess("os.RacelabProcess.Reset(append([]os.Signal(nil), sig...), true); return"))
	t.enter(signals, "Reset", inProcess("os.RacelabProcess.Reset(append([]os.Signal(nil), sig...), false); return"))
	t.enter(signals, "Ignored", inProcess("return os.RacelabProcess.Ignored(sig)"))

	t.enter("os/file_unix.go", "epipecheck", "if e == syscall.EPIPE && !file.stdoutOrErr && simProgram() { RacelabProcess.BrokenPipe() }")

	t.enter("runtime/runtime.go", "syscall_Exit", "simCall(simCallExit, nil, uintptr(code))")
	t.enter("syscall/exec_unix.go", "Exec", notice(trace.Subprocess))
	t.enter("syscall/exec_unix.go", "forkExec", notice(trace.Subprocess))
	t.enter("runtime/cgocall.go", "cgocall", `if GOOS == "linux" && simProgram() { RacelabProcess.CallingC() }`)
	t.after("runtime/proc.go", "main", "last := lastmoduledatap", "; simInitLibraryFirst(firstmoduledata.inittasks)")
	t.appendTo(constantsFile, fmt.Sprintf("const simAdoptedRoot = %q", layout.Adopted))

	// The function runs in the process that registered it, whoever cancels the context.
	const contexts = "context/context.go"
	t.after(contexts, "afterFuncCtx", "f func()", "; racelabOwner simPointer")
	t.replace(contexts, "AfterFunc", "a.cancelCtx.propagateCancel(", call(rt.CallLife, "&a.racelabOwner")+"; $0")
	t.replace(contexts, "afterFuncCtx.cancel", "go a.f()", call(rt.CallStartFor, "a.racelabOwner")+"; $0")
}

// patchPaths gives files the names by which the machine knows them: on Linux those
// in /proc, and elsewhere the relative ones. Each function calls itself with the
// full name, so that a topic after this one sees no other.
func patchPaths(t *tree) {
	var (
		perSystem = []string{"os/file_unix.go", "os/file_windows.go"}
		stats     = []string{"os/stat_unix.go", "os/stat_windows.go"}
		posix     = []string{"os/file_posix.go"}
	)
	for _, e := range []struct {
		files []string
		call  string
		value bool // it returns more than an error
	}{
		{stats, "statNolog(path)", true},
		{stats, "lstatNolog(path)", true},
		{perSystem, "readlink(path)", true},
		{perSystem, "Remove(path)", false},
		{perSystem, "Truncate(path, size)", false},
		{posix, "chmod(path, mode)", false},
		{posix, "Chown(path, uid, gid)", false},
		{posix, "Lchown(path, uid, gid)", false},
		{posix, "Chtimes(path, atime, mtime)", false},
		{[]string{"os/file.go"}, "Mkdir(path, perm)", false},
	} {
		function, _, _ := strings.Cut(e.call, "(")
		code := "return racelabBlame(" + e.call + ", path, name)"
		if e.value {
			code = "v, err := " + e.call + "; return v, racelabBlame(err, path, name)"
		}
		for _, file := range e.files {
			t.enter(file, function, "if path := racelabPath(name); path != name { "+code+" }")
		}
	}
	for _, file := range perSystem {
		for function, args := range map[string]string{"openFileNolog": "path, flag, perm", "openDirNolog": "path"} {
			t.enter(file, function, inProcess(fmt.Sprintf(
				"if f, done, err := racelabOpen(name, func(path string) (*File, error) { return %s(%s) }); done { return f, err }", function, args)))
		}
		for function, from := range map[string]string{"rename": "racelabPath(oldname)", "Link": "racelabPath(oldname)", "Symlink": "oldname"} {
			t.enter(file, function, fmt.Sprintf(
				"if from, to := %s, racelabPath(newname); from != oldname || to != newname { return racelabBlameLink(%s(from, to), oldname, newname) }", from, function))
		}
	}
	for _, file := range []string{"os/root_unix.go", "os/root_windows.go"} {
		t.enter(file, "openRootNolog", "if path := racelabPath(name); path != name { "+
			"r, err := openRootNolog(path); if r != nil { r.root.name = name }; return r, racelabBlame(err, path, name) }")
	}
	t.replace("os/file.go", "Chdir", "syscall.Chdir(dir)", "racelabChdir(dir)")
	t.enter("os/file_posix.go", "File.Chdir", `if f != nil && simProgram() { return f.wrapErr("chdir", f.racelabChdir()) }`)
	t.enter("os/getwd.go", "Getwd", inProcess(`if dir := RacelabProcess.Dir(); dir != "" { return dir, nil }`))

	t.add("os/sim_listing.go")
	t.enter("os/dir_unix.go", "File.readdir", "if f.racelabProcess.listing != nil { return f.racelabReadDir(n, mode) }")
}

// patchGuard names the files that package os is about to change, where the engine hears of no system call.
func patchGuard(t *tree) {
	guard := func(file, functions, code string) {
		for name := range strings.FieldsSeq(functions) {
			t.enter(file, name, code)
		}
	}
	const writes = "if flag&(O_WRONLY|O_RDWR|O_CREATE|O_TRUNC|O_APPEND) != 0 { %s }"
	const named, inRoot = "racelabChanging(name)", "r.racelabChanging(name)"
	guard("os/file.go", "OpenFile", fmt.Sprintf(writes, named))
	guard("os/file.go", "Mkdir Chmod", named)
	guard("os/file_posix.go", "Chown Lchown Chtimes", named)
	guard("os/file_posix.go", "File.chmod File.Chown", "if f != nil { racelabChanging(f.name) }")
	for _, file := range []string{"os/file_unix.go", "os/file_windows.go"} {
		guard(file, "Remove Truncate", named)
		guard(file, "rename Link", "racelabChanging(oldname)")
		guard(file, "rename Link Symlink", "racelabChanging(newname)")
	}
	guard("os/path.go", "RemoveAll", "racelabChanging(path)")
	guard("os/root.go", "Root.OpenFile", fmt.Sprintf(writes, inRoot))
	guard("os/root.go", "Root.Chmod Root.Mkdir Root.MkdirAll Root.Chown Root.Lchown Root.Chtimes Root.Remove Root.RemoveAll", inRoot)
	guard("os/root.go", "Root.Rename Root.Link", "r.racelabChanging(oldname)")
	guard("os/root.go", "Root.Rename Root.Link Root.Symlink", "r.racelabChanging(newname)")
}

// patchStreams keeps a process from closing, for all, the files of the standard streams.
func patchStreams(t *tree) {
	const file = "os/file_posix.go"
	t.enter(file, "File.Close", "if f.racelabStream() >= 0 { return f.racelabCloseStream() }")
	t.enter(file, "File.checkValid", "if f.racelabStream() >= 0 && RacelabProcess.IsClosed(f) { return &PathError{Op: op, Path: f.name, Err: ErrClosed} }")
	t.enter(file, "File.write", "if stream := f.racelabStream(); stream >= 0 { "+ // a copy, or b would escape in every caller
		"if n, done, err := RacelabProcess.Output(stream, append([]byte(nil), b...)); done { return n, err } }")
}

// patchDescriptors tells the engine what each process has open, and has it wait for pipes.
func patchDescriptors(t *tree) {
	for _, file := range []string{"os/file_unix.go", "os/file_windows.go"} {
		t.after(file, "file", "name string", "; racelabProcess racelabFile")
		t.after(file, "newFile", "runtime.SetFinalizer(f.file, (*file).close)", "; racelabOpened(f, kind)")
		t.enter(file, "file.close", "if file != nil && simProgram() { RacelabProcess.Closed(uintptr(file.pfd.Sysfd)) }")
	}
	for _, file := range []string{"os/root_unix.go", "os/root_windows.go"} {
		t.after(file, "newRoot", "runtime.SetFinalizer(r.root, (*root).Close)", "; "+inProcess("RacelabProcess.OpenedRoot(uintptr(fd), r)"))
	}

	const polling, unix, locks = "internal/poll/fd_poll_runtime.go", "internal/poll/fd_unix.go", "internal/poll/fd_mutex.go"
	t.link("internal/poll")
	t.add("internal/poll/sim_pipe.go")
	t.appendTo("internal/poll/sim_pipe.go", fmt.Sprintf("const racelabFileUsed = %d", rt.CallFileUsed))
	t.enter(polling, "pollDesc.prepare", "if pd.runtimeCtx != 0 && racelabWaits(isFile) { if err := pd.racelabFD().racelabCheck(mode); err != nil { return err } }")
	t.enter(polling, "pollDesc.wait", "if pd.runtimeCtx != 0 && racelabWaits(isFile) { return pd.racelabFD().racelabWait(mode) }")
	t.replace(polling, "setDeadlineImpl", "runtime_pollSetDeadline(fd.pd.runtimeCtx, d, mode)",
		"if racelabWaits(fd.isFile) { syscall.RacelabProcess.SetDeadline(uintptr(fd.Sysfd), mode, d) } else { $0 }")
	t.after(unix, "FD.Write", "nn += n", "; fd.racelabChanged()")
	t.enter(unix, "FD.destroy", "fd.racelabChanged()")
	t.enter(locks, "FD.readUnlock", "fd.racelabChanged()")
	t.enter(locks, "FD.writeUnlock", "fd.racelabChanged()")

	// File.Fd would make a pipe block the thread, and with it the goroutine at the other end.
	t.enter(unix, "FD.SetBlocking", "if fd.pd.runtimeCtx != 0 && racelabWaits(fd.isFile) { return nil }")
	t.appendTo(unix, "// RacelabNoWait keeps Close from waiting for the other users of fd.\nfunc (fd *FD) RacelabNoWait() { atomic.StoreUint32(&fd.isBlocking, 1) }")
	t.appendTo("internal/poll/fd_windows.go", "// RacelabNoWait does nothing: no goroutine of a world is left waiting in a file here.\nfunc (fd *FD) RacelabNoWait() {}")
}
