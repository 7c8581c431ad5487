package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^(?:<!-- install: (\\w+) -->\n)?```(\\w+)\n(.*?)^```$")
	// figures differ from one search to the next: counts, times, seeds and hashes.
	figures = regexp.MustCompile(`[0-9a-f]{7,}|\d[\d,.]*`)
)

func shape(line string) string {
	line = strings.ReplaceAll(figures.ReplaceAllString(line, "N"), "N preemptions", "N preemption")
	return strings.Join(strings.Fields(line), " ")
}

// TestTutorial does what docs/tutorial.md says, in one shell and an empty
// folder. A go block is saved under the name on its first line; a command must
// succeed, or exit with 1 if its comment says that it fails; and each line of a
// text block must be in the output before it, figures aside.
func TestTutorial(t *testing.T) {
	needFull(t)
	if runtime.GOOS == "windows" {
		t.Skip("the tutorial needs a POSIX shell")
	}
	repository := snapshot(t)
	for _, install := range []string{"git", "archive"} {
		t.Run(install, func(t *testing.T) {
			dir := t.TempDir()
			if install == "archive" {
				command(t, repository, "sh", "internal/tools/dist/dist.sh", dir, runtime.GOOS+"/"+runtime.GOARCH)
			}
			const separator = "--- end of block"
			script, expected := "set -e\n", []string{}
			for _, block := range fencedBlock.FindAllStringSubmatch(read(t, filepath.Join(checkout, "docs", "tutorial.md")), -1) {
				switch only, language, text := block[1], block[2], block[3]; {
				case only != "" && only != install:
				case language == "go":
					name, _, _ := strings.Cut(strings.TrimPrefix(text, "// "), "\n")
					script += fmt.Sprintf("cat > %s <<'END'\n%sEND\n", name, text)
				case language == "sh":
					script += strings.ReplaceAll(text, "# fails", "&& exit 9 || test $? = 1") + "echo " + separator + "\n"
					expected = append(expected, "")
				default:
					expected[len(expected)-1] = text
				}
			}

			t.Setenv("SIM_BASE", "1")
			t.Setenv("GIT_CONFIG_COUNT", "1")
			t.Setenv("GIT_CONFIG_KEY_0", "url.file://"+repository+".insteadOf")
			t.Setenv("GIT_CONFIG_VALUE_0", "https://"+racelabModule)
			outputs := strings.Split(command(t, dir, "sh", "-c", script), separator)
			t.Log(strings.Join(outputs, ""))
			for i, text := range expected {
				var printed []string
				for line := range strings.Lines(outputs[i]) {
					printed = append(printed, shape(line))
				}
				for line := range strings.Lines(text) {
					if line := shape(line); line != "" && line != "..." {
						require.Contains(t, printed, line)
					}
				}
			}
			require.FileExists(t, filepath.Join(dir, "shop", "rush.html"))
		})
	}
}

// snapshot returns a git repository of the checkout as it stands, committed or not.
func snapshot(t *testing.T) string {
	dir := t.TempDir()
	entries, err := os.ReadDir(checkout)
	require.NoError(t, err)
	for _, entry := range entries {
		from, to := filepath.Join(checkout, entry.Name()), filepath.Join(dir, entry.Name())
		switch {
		case slices.Contains([]string{".git", "bin", "dist"}, entry.Name()):
		case entry.IsDir():
			require.NoError(t, os.CopyFS(to, os.DirFS(from)))
		case entry.Type().IsRegular():
			write(t, to, read(t, from))
		}
	}
	command(t, dir, "git", "init", "--quiet")
	command(t, dir, "git", "add", "--all")
	command(t, dir, "git", "-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false", "commit", "--quiet", "--message=Snapshot")
	return dir
}

func command(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s:\n%s", program, out)
	return string(out)
}
