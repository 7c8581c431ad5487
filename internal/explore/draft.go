package explore

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/model/seedfile"
)

// draftAfter spares the usual, quick investigation a file that would go again at once.
const draftAfter = time.Second

// keepDraft saves a test's failure as it was found, until discard is called, so
// that even a process that is killed leaves it behind. An adopted test gets none,
// since its failure may yet be dismissed.
func (s *session) keepDraft(f loop.Finding, repeat runner.Recording) (discard func()) {
	if !s.isCheck || s.adopted != nil || child.OwnJob() != nil || repeat.Trace == nil || repeat.Cause() != f.Run.Cause() {
		return func() {}
	}
	o := s.annotate(s.runner.Outcome(repeat), f)
	failure := *o.Failure // later stages edit theirs
	o.Failure = &failure
	written := make(chan string, 1)
	timer := time.AfterFunc(draftAfter, func() {
		name := strings.TrimSuffix(seedfile.Name(o), ".seed") + "-unshrunk.seed"
		path := inPackage(filepath.Join(s.seedsDir(), name))
		if _, err := os.Stat(path); err == nil { // an earlier process left it, and it is the user's now
			written <- ""
			return
		}
		_ = seedfile.Write(path, o) // saving the real file will meet the same error, and report it
		written <- path
	})
	return func() {
		if !timer.Stop() {
			_ = os.Remove(<-written)
		}
	}
}
