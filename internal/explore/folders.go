package explore

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/explore/runner"
)

// This file says where seed files are kept. Paths start at the package's folder.

var (
	usualSeeds = filepath.Join("testdata", "seeds")

	// seedsApart serves adopted tests that have a testdata of their own, of which they may read every file.
	seedsApart = filepath.Join(".racelab", "seeds")
)

// seedsDir returns the folder for new files.
func (s *session) seedsDir() string {
	if s.settings.SeedsDir != "" {
		return s.settings.SeedsDir
	}
	if _, err := os.Stat(inPackage(usualSeeds)); err != nil && s.adopted != nil && testsNameTestdata() {
		return seedsApart
	}
	return usualSeeds
}

func testsNameTestdata() bool {
	return slices.ContainsFunc(filesIn(".", "_test.go"), func(path string) bool {
		text, _ := os.ReadFile(inPackage(path)) // a binary may run without its source
		return bytes.Contains(text, []byte("testdata"))
	})
}

// savedFiles returns the seed files to replay.
func (s *session) savedFiles() []string {
	paths := slices.Concat(filesIn(usualSeeds, ".seed"), filesIn(seedsApart, ".seed"))
	if own := relativeToPackage(inPackage(s.settings.SeedsDir)); s.settings.SeedsDir != "" && own != usualSeeds && own != seedsApart {
		paths = append(paths, filesIn(own, ".seed")...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, inconclusiveSuffix) })
}

// inconclusiveSuffix marks a file that is not replayed by itself, since its failure may be no fault of the test's.
const inconclusiveSuffix = "-inconclusive.seed"

func filesIn(dir, suffix string) (paths []string) {
	entries, _ := os.ReadDir(inPackage(dir)) // most packages have no seeds
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func inPackage(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(runner.PackageDir, path)
}

// relativeToPackage shortens a path that lies inside the package's folder.
func relativeToPackage(path string) string {
	rel, err := filepath.Rel(runner.PackageDir, path)
	if err != nil || !filepath.IsLocal(rel) {
		return path
	}
	return rel
}
