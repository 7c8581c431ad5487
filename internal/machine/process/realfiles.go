package process

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file keeps the runs of an adopted test, which was written to run once, from meeting on the real disk.

// folders are as they were before any test could change them.
type folders struct{ ofPackage, temp string }

// watched is nil unless tests are adopted.
var watched *folders

// WatchFiles applies to all later runs, which must have no simulated disk.
func WatchFiles(packageDir string) { watched = &folders{packageDir, filepath.Clean(os.TempDir())} }

// Creating hears of a file that is made if it is missing, and else opened as it is.
func (osHooks) Creating(path string) {
	if watched == nil {
		return
	}
	rt.Enter()
	defer rt.Leave()
	if watched.mayBeShared(filepath.Clean(path)) && !callers().inTemp {
		sched.Current().Verdict.Used(trace.SharedFiles)
	}
}

// Created hears of a file or folder that was not there before.
func (h osHooks) Created(path string) { h.Creating(path) }

// mayBeShared reports whether another process of the same test may use that
// path. What is in a folder among the temporary files is taken to be the run's own.
func (f folders) mayBeShared(path string) bool {
	inTempFolder := isWithin(filepath.Dir(path), f.temp) && !isWithin(path, f.ofPackage)
	return !inTempFolder && !isWithin(path, "/dev")
}

func isWithin(path, dir string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) }
