//go:build !linux || !(amd64 || arm64)

package private

import (
	"io/fs"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/process"
)

// With no layer, a run that is about to change a file outside its own folders is refused.
type confinement struct{ lent []string }

func (s *Space) confine() {
	process.Guard = func(path string) {
		if why := whyNotOwn(path, append([]string{s.temp}, s.lent...)); why != "" {
			sched.Current().Refuse(why)
		}
	}
}

// Extent returns the folder below which the process's writes are its own.
func (s *Space) Extent() string { return s.temp }

// Lend says that another folder in the cache is the run's own. The caller is inside Enter.
func (s *Space) Lend(dir string) { s.lent = append(s.lent, dir) }

func (s *Space) checkpoint(save func(tempIsInUse bool) []fs.FileInfo) { save(true) }

func (s *Space) rollback(_ bool, restore func(trustTimes bool)) {
	restore(true)
	s.lent = nil
}

func (s *Space) release() {}
