package patch

import (
	"io/fs"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func payloadFiles(t *testing.T) (names []string) {
	require.NoError(t, fs.WalkDir(payloads, "_payload", func(path string, entry fs.DirEntry, err error) error {
		if name := strings.TrimPrefix(path, "_payload/"); err == nil && !entry.IsDir() && name != "sim_link.go" {
			names = append(names, name)
		}
		return err
	}))
	require.NotEmpty(t, names)
	return names
}

// Vet sees a payload file only in place, so one that no topic adds would go unchecked.
func TestShortcutsDecideWhichPayloadIsAdded(t *testing.T) {
	goroot := findGoroot(t)
	settings := []string{"off", "on"}
	if on, _ := Shortcuts(); !on { // their anchors may not fit this Go yet
		settings = settings[:1]
	}
	for _, setting := range settings {
		t.Setenv(EnvShortcuts, setting)
		files, err := Generate(goroot, runtime.Version())
		require.NoError(t, err)
		for _, name := range payloadFiles(t) {
			_, added := files[name]
			assert.Equal(t, setting == "on" || !strings.Contains(name, "sim_shortcut_"), added, "%s, with the short cuts %s", name, setting)
		}
		edited := strings.Contains(string(files["runtime/traceback.go"]), "simEntrySlot")
		assert.Equal(t, setting == "on", edited)
	}
}

func TestAnUnknownSettingIsRefused(t *testing.T) {
	t.Setenv(EnvShortcuts, "0")
	_, err := Generate(findGoroot(t), runtime.Version())
	assert.EqualError(t, err, `RACELAB_SHORTCUTS is "0"; it must be on or off`)
}
