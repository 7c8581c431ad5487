package adopt

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/twin"
)

// fetch returns a writable copy of a published module.
func fetch(t *testing.T, module string) string {
	dir := t.TempDir()
	download := exec.Command("go", "mod", "download", "-json", module)
	download.Dir = dir
	out, err := download.Output()
	require.NoError(t, err, "%s", out)
	var downloaded struct{ Dir string }
	require.NoError(t, json.Unmarshal(out, &downloaded))
	require.NoError(t, os.CopyFS(dir, os.DirFS(downloaded.Dir)))
	return dir
}

var verdict = regexp.MustCompile(`(?m)^--- (PASS|SKIP|FAIL): (Test\w*)`)

func TestPublishedModules(t *testing.T) {
	needFull(t)
	for _, module := range []string{
		"golang.org/x/sync@v0.25.0",
		"github.com/sourcegraph/conc@v0.3.0",
		"github.com/eapache/go-resiliency@v1.7.0",
	} {
		t.Run(module, func(t *testing.T) {
			root := fetch(t, module)
			list := exec.Command("go", "list", "-f", "{{.Dir}}", "./...")
			list.Dir = root
			dirs, err := list.Output()
			require.NoError(t, err)

			tests := map[string][]string{}
			for dir := range strings.Lines(string(dirs)) {
				a := adopted{filepath.Join(t.TempDir(), "adopted.exe"), strings.TrimSpace(dir)}
				err := Build(t.Context(), twin.Options{Dir: a.dir}, a.binary)
				if errors.Is(err, twin.ErrNoTests) {
					continue
				}
				require.NoError(t, err)
				out, passed := a.run("^Test", "SIM_RUNS=1000", "SIM_TIME=2s")
				if !passed {
					t.Error(out)
				}
				for _, m := range verdict.FindAllStringSubmatch(out, -1) {
					tests[m[1]] = append(tests[m[1]], m[2])
				}
			}
			t.Logf("%d pass; skipped: %v; failed: %v", len(tests["PASS"]), tests["SKIP"], tests["FAIL"])
			require.Greater(t, len(tests["PASS"]), 4*len(tests["SKIP"]), "skipping must be the exception")
		})
	}
}
