//go:build amd64 || arm64

package private

import (
	"io/fs"
	"sync"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/layer"
	"github.com/racelab/racelab/internal/machine/process"
	"github.com/racelab/racelab/internal/machine/syscalls"
)

type confinement struct{ layer *layer.Layer }

func (s *Space) confine() {
	s.layer = layer.New(s.store, s.temp)
	syscalls.Confine(s.layer)
	fenced := sync.OnceValue(func() *fence { return newFence(s.Root, "/dev") })
	process.OnCallingC = func() {
		s.layer.NoteUnseen()
		if s.SavesNothing && sched.Current().Image() != nil { // with shared globals, the first process calls C too
			fenced().enter()
		}
	}
}

// Extent returns the folder below which the process's writes are its own.
func (*Space) Extent() string { return "/" }

// Lend says that another folder in the cache is the run's own. The caller is inside Enter.
func (s *Space) Lend(dir string) { s.layer.Lend(dir) }

func (s *Space) checkpoint(save func(tempIsInUse bool) []fs.FileInfo) { s.layer.Checkpoint(save) }

func (s *Space) rollback(rewind bool, restore func(trustTimes bool)) {
	s.layer.Rollback(rewind, restore)
}

func (s *Space) release() { s.layer.Release() }
