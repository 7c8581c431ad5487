package process

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
)

// As they were before any test could change them.
var (
	firstDir, _  = os.Getwd()
	firstTempDir = filepath.Clean(os.TempDir())
)

// Creating hears of a file that is made if it is missing, and else opened as it is.
func (osHooks) Creating(path string) {
	rt.Enter()
	if mayBeShared(filepath.Clean(path)) {
		sched.Current().Verdict.Used(trace.SharedFiles)
	}
	rt.Leave()
}

// mayBeShared reports whether another process of the same test may use that
// path. A folder among the temporary files is taken to be the run's own.
func mayBeShared(path string) bool {
	inTempFolder := isWithin(filepath.Dir(path), firstTempDir) && !isWithin(path, firstDir)
	return !inTempFolder && !isWithin(path, "/dev")
}

func isWithin(path, dir string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) }
