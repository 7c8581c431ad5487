package testbin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
)

// copySeeds decodes the seed files that an adopted binary may read during call,
// and returns the temporary folder that holds the copies, if it made one.
func (b *Binary) copySeeds(call Call) (dir string, err error) {
	if b.UsesSim {
		return "", nil
	}
	dir, err = os.MkdirTemp("", "simrun-seeds-")
	if err != nil {
		return "", err
	}
	for _, path := range b.seedFiles(call) {
		if err := seedfile.SaveCopy(dir, path); err != nil {
			return dir, fmt.Errorf("cannot make a UTF-8 copy of %s: %w", path, err)
		}
	}
	return dir, nil
}

func (b *Binary) seedFiles(call Call) (paths []string) {
	saved := filepath.Join(b.Dir, "testdata", "seeds")
	entries, _ := os.ReadDir(saved) // most packages have none
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".seed") {
			paths = append(paths, filepath.Join(saved, entry.Name()))
		}
	}
	for _, entry := range call.Env {
		if path, ok := strings.CutPrefix(entry, protocol.EnvSeed+"="); ok && filepath.IsAbs(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
