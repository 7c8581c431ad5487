package process

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file keeps the runs of an adopted test, which was written to run once, from meeting on the real disk.

var (
	watchesFiles bool

	// As they were before any test could change them.
	firstDir, _  = os.Getwd()
	firstTempDir = filepath.Clean(os.TempDir())
)

// WatchFiles applies to all later runs, which must have no simulated disk.
func WatchFiles() { watchesFiles = true }

// Creating hears of a file that is made if it is missing, and else opened as it is.
func (osHooks) Creating(path string) {
	rt.Enter()
	if watchesFiles && mayBeShared(filepath.Clean(path)) {
		sched.Current().Verdict.Used(trace.SharedFiles)
	}
	rt.Leave()
}

// Created hears of a file or folder that was not there before.
func (h osHooks) Created(path string) {
	if !watchesFiles {
		return
	}
	rt.Enter()
	defer rt.Leave()
	if !slices.ContainsFunc(site.Here(), findsFreeName) {
		h.Creating(path)
	}
	// Shared globals may remember the path, and on Windows an open file cannot be removed.
	if w := sched.Current(); filepath.Dir(filepath.Clean(path)) == firstTempDir && w.Image() != nil && runtime.GOOS != "windows" {
		if f, err := os.Open(path); err == nil {
			l := sched.Attach(w, func(*sched.World) *litter { return new(litter) })
			*l = append(*l, f)
		}
	}
}

func findsFreeName(pc uintptr) bool {
	name := frameAt(pc).Function
	return name == "os.MkdirTemp" || name == "os.CreateTemp"
}

// mayBeShared reports whether another process of the same test may use that
// path. What is in a folder among the temporary files is taken to be the run's own.
func mayBeShared(path string) bool {
	inTempFolder := isWithin(filepath.Dir(path), firstTempDir) && !isWithin(path, firstDir)
	return !inTempFolder && !isWithin(path, "/dev")
}

func isWithin(path, dir string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) }

// litter is what a run has made among the temporary files. Each is held open, so
// that it cannot be mistaken for another process's file of the same name.
type litter []*os.File

// Crash leaves the files, as a process's death does.
func (*litter) Crash(*sched.Node) {}

// EndRun removes what the test did not. A later run of the seed would come upon the same names.
func (l *litter) EndRun() {
	for _, f := range *l {
		made, _ := f.Stat()
		if present, err := os.Lstat(f.Name()); err == nil && os.SameFile(made, present) {
			_ = os.RemoveAll(f.Name())
		}
		_ = f.Close()
	}
}
