package migration

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
)

// buildAdopted builds a copy of the adopted module, with one edit to its tests.
func buildAdopted(t *testing.T, from, to string) string {
	module := t.TempDir()
	require.NoError(t, os.CopyFS(module, os.DirFS("testdata/adopted")))
	path := filepath.Join(module, "adopted_test.go")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, bytes.Replace(text, []byte(from), []byte(to), 1), 0o666))
	own, err := os.Getwd()
	require.NoError(t, err)
	t.Setenv("GOWORK", "off")
	t.Chdir(module)
	defer t.Chdir(own)
	return build(t, "--adopt", ".")
}

func TestAdopted(t *testing.T) {
	exe := buildAdopted(t, "", "")
	inEachRelease(t, "adopted/files", func(t *testing.T, files []stored) {
		require.Len(t, files, 9)
		newProject(t, exe, files).requireCauses(t)
	})

	t.Run("in UTF-16", func(t *testing.T) {
		files := named(read(t, "adopted/files/1"), "TestClock")
		wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+string(files[0].text))))
		require.NoError(t, err)
		files[0].text = wide
		newProject(t, exe, files).requireCauses(t)
	})

	t.Run("fixed", func(t *testing.T) {
		twin := buildAdopted(t, "len(slices.Compact(order)) > 4", "len(slices.Compact(order)) > 6")
		newProject(t, twin, named(read(t, "adopted/files/1"), "TestClock", "TestLeaks", "TestWarmGlobals")).requireFixed(t)
	})
}
