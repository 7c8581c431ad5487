package driver

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

// scratch is the folder of a run's temporary directories. It is a device so that
// it goes however the run ends, and only once: another process may want its name next.
type scratch struct {
	root string // absolute; "" until it has been made
	made int    // directories in it
}

// TempDir makes an empty directory that lasts until the run is over. It takes no
// step and draws no random number, so a name that is taken changes nothing else.
func TempDir(w *sched.World, prefix string) (string, error) {
	s := sched.Attach(w, func(*sched.World) *scratch { return new(scratch) })
	w.Enter()
	defer w.Leave()
	if s.root == "" {
		root, err := makeRoot(uint32(choice.Mix(w.Running().Noise)))
		if err != nil {
			return "", err
		}
		s.root = root
		if space != nil {
			space.Lend(root)
		}
	}
	s.made++
	dir := filepath.Join(s.root, prefix+"-"+strconv.Itoa(s.made))
	return dir, os.Mkdir(dir, 0o777)
}

// makeRoot names the folder after a number that the seed decides, so that a replay
// sees the same paths. If another process has that name, it takes the next of the same length.
func makeRoot(number uint32) (string, error) {
	parent, err := filepath.Abs(cmp.Or(os.Getenv("GOTMPDIR"), os.TempDir()))
	if space != nil {
		parent, err = space.Root, nil
	}
	if err != nil {
		return "", err
	}
	for ; ; number++ {
		root := filepath.Join(parent, fmt.Sprintf("%s%08x", twin.RunFolderPrefix, number))
		if err := os.Mkdir(root, 0o700); !errors.Is(err, fs.ErrExist) {
			return root, err
		}
	}
}

// Crash leaves the files, as a process's death does.
func (*scratch) Crash(*sched.Node) {}

// EndRun removes the folder. The verdict is in, so there is nobody to tell of an error.
func (s *scratch) EndRun() {
	if s.root != "" {
		_ = twin.RemoveAll(s.root)
	}
}
