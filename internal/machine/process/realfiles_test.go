package process

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTemporaryFoldersAreARunsOwn(t *testing.T) {
	for path, want := range map[string]bool{
		"out.txt": true,
		filepath.Join(firstDir, "testdata", "out.txt"):   true,
		filepath.Join(firstTempDir, "out.txt"):           true,
		filepath.Join(firstTempDir, "made-1", "out.txt"): false,
	} {
		assert.Equal(t, want, mayBeShared(path), path)
	}
}
