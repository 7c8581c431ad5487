// Package private keeps an adopted test's process, and each of its runs, away from the user's files.
//
// The process has a folder in the cache, which holds its temporary folder and, on Linux, the
// layer that takes its other changes. So nothing needs undoing if it is killed. After each
// run that folder is put back as TestMain left it.
package private

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/engine/sched"
)

// Space is a process's.
type Space struct {
	// Root holds each process's folder, and those that runs name after their seeds.
	Root string

	// SavesNothing says that the process writes no seed files, so it can give up for good the right to write elsewhere.
	SavesNothing bool

	temp, store, backups string
	confinement

	savedTemp, savedStore *saved // nil unless a test is being explored
	broken                error  // a run's changes could not be undone
}

// Enter gives the process its Space, for good.
func Enter() (*Space, error) {
	folder, err := twin.Scratch()
	if err != nil {
		return nil, err
	}
	s := &Space{Root: filepath.Dir(folder), temp: filepath.Join(folder, "tmp"), store: filepath.Join(folder, "layer"), backups: filepath.Join(folder, "saved")}
	err = errors.Join(os.Mkdir(s.temp, 0o700), os.Mkdir(s.store, 0o700), os.Setenv(twin.EnvScratch, s.Root))
	variables := []string{"TMPDIR"}
	if runtime.GOOS == "windows" {
		variables = []string{"TMP", "TEMP"}
	}
	if os.Getenv("GOTMPDIR") != "" {
		variables = append(variables, "GOTMPDIR")
	}
	for _, name := range variables {
		err = errors.Join(err, os.Setenv(name, s.temp))
	}
	s.confine()
	return s, err
}

// Save notes what each run is to start from, until release is called.
func (s *Space) Save() (release func()) {
	rt.Enter()
	defer rt.Leave()
	s.checkpoint(func(tempIsInUse bool) []fs.FileInfo {
		// What others have in use must not change under them.
		b := backup{dir: s.backups}
		b.err = os.Mkdir(b.dir, 0o700)
		s.savedTemp, s.savedStore = b.save(s.temp, tempIsInUse), b.save(s.store, false)
		s.broken = b.err
		return b.linked
	})
	return func() {
		rt.Enter()
		defer rt.Leave()
		s.release()
		s.savedTemp, s.savedStore = nil, nil
		_ = twin.RemoveAll(s.backups) // or else the next Save says so
	}
}

// BeginRun sees that the caller's run leaves nothing behind.
func (s *Space) BeginRun(w *sched.World) {
	if s.broken != nil {
		w.Refuse(fmt.Sprintf("its private files cannot be put back between runs (%v); make room in %s", s.broken, s.Root))
	}
	sched.Attach(w, func(w *sched.World) *run { return &run{s, w.Image() != nil} })
}

// run is the sched.Device that ends a run's changes.
type run struct {
	*Space
	isFresh bool // or else a variable may remember a temporary file
}

// Crash leaves the files, as a process's death does.
func (*run) Crash(*sched.Node) {}

// EndRun implements sched.Device.
func (r *run) EndRun() {
	rt.Enter()
	defer rt.Leave()
	r.rollback(r.isFresh, func(trustTimes bool) {
		if r.broken == nil {
			r.broken = r.savedStore.restore(r.store, trustTimes)
		}
		if r.broken == nil && r.isFresh {
			r.broken = r.savedTemp.restore(r.temp, trustTimes)
		}
	})
}
