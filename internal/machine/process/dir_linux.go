package process

import (
	"syscall"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
)

// Package syscalls starts each relative name from its process's Folder. So the
// real process stays where it is, unless C code needs it to follow.

type workingDir struct {
	// Folder is a descriptor, real or simulated, that lasts for the run. 0 is the machine's directory.
	Folder int
}

// machineDir is zero until the real process has followed.
type machineDir struct {
	home int // a descriptor of where it was
	now  int // the Folder that it is in
}

func (dir machineDir) restore() {
	if dir.home != 0 {
		_ = syscall.Fchdir(dir.home) // it fails only if the test has made the directory unsearchable
		_ = syscall.Close(dir.home)
	}
}

// WorkingFolder returns the descriptor from which the caller's relative names start,
// or 0 if the real process's directory will do. The caller is inside Enter.
func WorkingFolder() int {
	ps, p := look()
	defer rt.Leave()
	switch {
	case p == nil:
		return 0
	case p.Folder == 0:
		return ps.machineDir.home
	}
	return p.Folder
}

// OnCallingC, is set in an adopted test. It hears of each call of C code from a run, inside Enter.
var OnCallingC func()

// CallingC takes the real process to the caller's directory, unless that is on a simulated disk.
func (runtimeHooks) CallingC() {
	ps, p := look()
	defer rt.Leave()
	if OnCallingC != nil {
		OnCallingC()
		if callers().program {
			sched.Current().Used(trace.UnseenFiles)
		}
	}
	if p == nil || p.Folder == ps.machineDir.now {
		return
	}
	dir := &ps.machineDir
	if dir.home == 0 {
		const openPath = 0x200000
		home, err := syscall.Open(".", openPath|syscall.O_CLOEXEC, 0)
		if err != nil {
			return
		}
		dir.home = home
	}
	dir.now = p.Folder
	if p.Folder == 0 || syscall.Fchdir(p.Folder) != nil {
		_ = syscall.Fchdir(dir.home)
	}
}

// Dir returns the caller's directory, or "" if it has never changed that. It takes no step,
// and prefers $PWD as os.Getwd does.
func (osHooks) Dir() string {
	ps, p := look()
	defer rt.Leave()
	if p == nil || p.Folder == 0 {
		return ""
	}
	pwd, _ := ps.getenv(p, "PWD")
	return NameFolder(p.Folder, pwd)
}

// NameFolder is set by package syscalls. It returns likely if that leads to a descriptor's
// folder, and else the folder's path, or "" if it has none.
var NameFolder func(fd int, likely string) string

// Chdir is never called here.
func (osHooks) Chdir(string) {}
