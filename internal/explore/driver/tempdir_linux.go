package driver

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
)

// adopting is set if the process's tests were not written to be stopped at any step.
var adopting bool

// keepOthersOut refuses a run that moves a file into root, with which that file would be removed.
func keepOthersOut(w *sched.World, root string) {
	if !adopting {
		return
	}
	rt.Shared().Syscall = func(c rt.Syscall) rt.Syscall {
		isInside := func(folder int) bool { return strings.HasPrefix(pathOf(&c, folder), root+"/") }
		if c.Trap == syscall.SYS_RENAMEAT && !isInside(0) && isInside(2) {
			w.Verdict.Refuse("it moves " + pathOf(&c, 0) + " into a temporary folder, where a run that is cut short would leave it")
		}
		return c
	}
}

// pathOf returns where a folder's descriptor and the name in the next argument lead.
//
//go:nocheckptr
func pathOf(c *rt.Syscall, folder int) string {
	start, n := rt.Argument(c.Args[folder+1], c.Low, c.High), 0
	for *(*byte)(unsafe.Add(start, n)) != 0 {
		n++
	}
	name := string(unsafe.Slice((*byte)(start), n))
	if dir, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(int(int32(c.Args[folder])))); err == nil && !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	name, _ = filepath.Abs(name)
	return name
}
