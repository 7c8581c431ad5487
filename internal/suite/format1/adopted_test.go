package format1

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/simrun/testbin"
)

func buildAdopted(t *testing.T) *testbin.Binary {
	host, err := exec.Command("go", "env", "GOHOSTARCH").Output()
	require.NoError(t, err)
	if strings.TrimSpace(string(host)) != runtime.GOARCH {
		t.Skip("an emulated test cannot start the binary that it builds")
	}
	t.Setenv("GOWORK", "off")
	found, err := testbin.Find(t.Context(), "testdata/adopted", "", ".")
	require.NoError(t, err)
	binary, err := testbin.Build{Adopt: true}.Compile(t.Context(), found[0], filepath.Join(t.TempDir(), "adopted.exe"))
	require.NoError(t, err)
	binary.Dir = t.TempDir() // whatever it saves stays out of testdata
	return binary
}

// runAdopted starts the file's test as simrun does, and returns the outcome of its first event of that type.
func (f storedFile) runAdopted(t *testing.T, binary *testbin.Binary, event protocol.EventType, env ...string) (o *protocol.Outcome) {
	if f.Leaks {
		env = append(env, "SIM_LEAKS=1")
	}
	exit, err := binary.Run(t.Context(), testbin.Call{Run: "^" + f.Test + "$", Env: env}, func(e protocol.Event) {
		if e.Type == event && o == nil {
			o = e.Outcome
		}
	})
	require.NoError(t, err)
	require.NotNil(t, o, exit.Output)
	return o
}

func TestAdopted(t *testing.T) {
	files := storedFiles(t, "testdata/adopted/files")
	require.Len(t, files, 9)
	binary := buildAdopted(t)
	for _, f := range files {
		t.Run(f.name, func(t *testing.T) {
			f.requireSame(t, f.runAdopted(t, binary, protocol.Replayed, protocol.EnvSeed+"="+f.path))
		})
	}

	t.Run("in UTF-16", func(t *testing.T) {
		f := files[0]
		text, err := os.ReadFile(f.path)
		require.NoError(t, err)
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
		require.NoError(t, err)

		named := filepath.Join(t.TempDir(), "named.seed")
		require.NoError(t, os.WriteFile(named, wide, 0o666))
		replayed := f.runAdopted(t, binary, protocol.Replayed, protocol.EnvSeed+"="+named)
		f.requireSame(t, replayed)
		require.Equal(t, named, replayed.SeedFile)

		saved := filepath.Join("testdata", "seeds", f.Test+"-1.seed")
		require.NoError(t, os.MkdirAll(filepath.Join(binary.Dir, filepath.Dir(saved)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(binary.Dir, saved), wide, 0o666))
		found := f.runAdopted(t, binary, protocol.Found)
		f.requireSame(t, found)
		require.Equal(t, saved, found.SeedFile)
	})
}
