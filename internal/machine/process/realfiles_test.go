package process

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTemporaryFoldersAreARunsOwn(t *testing.T) {
	f := folders{ofPackage: filepath.FromSlash("/src/app"), temp: filepath.FromSlash("/tmp")}
	for path, want := range map[string]bool{
		"out.txt": true,
		filepath.Join(f.ofPackage, "testdata", "out.txt"): true,
		filepath.Join(f.temp, "out.txt"):                  true,
		filepath.Join(f.temp, "made-1", "out.txt"):        false,
	} {
		assert.Equal(t, want, f.mayBeShared(path), path)
	}
}
