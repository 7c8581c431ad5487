//go:build !linux

package process

import (
	"cmp"
	"os"
	"path/filepath"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
)

type workingDir struct {
	dir string // absolute, or empty for the machine's
}

// machineDir is the real process's directory, once the body has left it.
type machineDir string

func (dir machineDir) restore() {
	if dir != "" {
		_ = os.Chdir(string(dir)) // it fails only if the test has removed the directory
	}
}

// CallingC is never called here.
func (runtimeHooks) CallingC() {}

// Path returns the name by which the machine knows the caller's file.
func (h osHooks) Path(name string) string {
	if isRelative(name) {
		if dir := h.Dir(); dir != "" {
			return dir + string(filepath.Separator) + name // cleaning would misread ".." after a link
		}
	}
	return name
}

func isRelative(name string) bool {
	return name != "" && name != os.DevNull && !os.IsPathSeparator(name[0]) && filepath.VolumeName(name) == ""
}

// Dir returns the caller's directory, or "" if that is the real process's.
func (osHooks) Dir() string {
	ps, p := look()
	defer rt.Leave()
	if p == nil {
		return ""
	}
	dir := cmp.Or(p.dir, string(ps.machineDir))
	if dir != "" {
		rt.RaceAcquire(unsafe.Pointer(&ps.machineDir))
	}
	return dir
}

// Chdir moves the caller to a directory that exists. A relative path starts where the run did.
func (osHooks) Chdir(path string) {
	ps, p := enter()
	defer rt.Leave()
	ps.inheritNow(p)
	start := string(ps.machineDir)
	if start == "" {
		start, _ = os.Getwd() // without one, only absolute paths lead anywhere
	}
	if isRelative(path) {
		path = filepath.Join(start, path)
	}
	p.dir = filepath.Clean(path)
	if p == &ps.body {
		// The real process follows, for the sake of code that goes round package os.
		ps.machineDir = machineDir(start)
		_ = os.Chdir(p.dir)
	}
	rt.RaceRelease(unsafe.Pointer(&ps.machineDir))
}
