package requirements

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/layout"
)

// oldModule has not upgraded anything for years. Raising a version here raises it for users.
const oldModule = `module example.test/old

go 1.26.0

require (
	github.com/spf13/cobra v1.6.0
	github.com/spf13/pflag v1.0.5
	github.com/stretchr/testify v1.7.2
	golang.org/x/net v0.0.0-20220722155237-a158d28d115b
	golang.org/x/sync v0.0.0-20220722155255-886fb9371eb4
	golang.org/x/sys v0.1.0
	golang.org/x/term v0.1.0
	golang.org/x/text v0.3.8
	pgregory.net/rapid v1.2.0
)
`

const importer = `package old

import (
	_ "` + layout.Module + `/clock"
	_ "` + layout.Module + `/sim"
	_ "` + layout.Module + `/simnet"
)
`

func TestImportingSimUpgradesNothing(t *testing.T) {
	checkout, err := filepath.Abs("../../..")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte(oldModule), 0o666))
	before := goLines(t, dir, "list", "-m", "all")

	goLines(t, dir, "mod", "edit", "-require="+layout.Module+"@v0.0.0", "-replace="+layout.Module+"="+checkout)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "old.go"), []byte(importer), 0o666))
	linked := goLines(t, dir, "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}")
	require.Subset(t, []string{"example.test/old", layout.Module, layout.Rapid, "golang.org/x/text"}, linked)
	require.Contains(t, linked, layout.Module)

	after := goLines(t, dir, "list", "-m", "all")
	for _, module := range before {
		require.Contains(t, after, module, "importing sim upgraded it")
	}
}

func goLines(t *testing.T, dir string, args ...string) []string {
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOFLAGS=-mod=mod")
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}
