package private

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWithoutALayerOnlyARunsOwnFoldersMayChange(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Chdir(top)
	require.NoError(t, os.Mkdir("own", 0o777))
	allowed := map[string]bool{"own/new/file": true, os.DevNull: true, "file": false, "own/../file": false, "owner/file": false}
	if os.Symlink("..", "own/up") == nil && os.Symlink("../missing", "own/dangling") == nil { // Windows may not allow them
		allowed["own/up/file"], allowed["own/dangling"], allowed["own/up/own/file"] = false, false, true
	}
	for path, want := range allowed {
		why := whyNotOwn(filepath.FromSlash(path), []string{filepath.Join(top, "own")})
		assert.Equal(t, want, why == "", "%s: %s", path, why)
	}
}
