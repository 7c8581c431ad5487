package testbin

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAffected(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("GOWORK", "off")
	write := func(name, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
	}
	git := func(args ...string) {
		out, err := exec.Command("git", append([]string{"-c", "user.name=ci", "-c", "user.email=ci@example.com"}, args...)...).CombinedOutput()
		require.NoError(t, err, string(out))
	}
	write("app/go.mod", "module app\n\ngo 1.26\n")
	write("app/lib/lib.go", "package lib\nimport _ \"embed\"\n//go:embed help.md\nvar Help string\n")
	write("app/lib/help.md", "")
	write("app/lib/lib_test.go", "package lib\n")
	write("app/user/user_test.go", "package user_test\nimport _ \"app/lib\"\n")
	write("app/other/other_test.go", "package other\n")
	git("init", "-q")
	git("add", ".")
	git("commit", "-qm", "first")
	t.Chdir("app")
	packages, err := Find(t.Context(), "", "", "./...")
	require.NoError(t, err)

	for file, want := range map[string]string{
		"lib/new é.go": "lib user", "lib/help.md": "lib user", "lib/lib_test.go": "lib", "lib/testdata/in.txt": "lib", "lib/README.md": "",
		"user/fixtures/a.sql": "user", "testdata/shared.txt": "lib other user", "go.sum": "lib other user", "../elsewhere.go": "",
	} {
		write(file, "package lib\n\n")
		affected, err := Affected(t.Context(), packages, "", "HEAD")
		require.NoError(t, err)
		var names []string
		for _, p := range affected {
			names = append(names, path.Base(p.ImportPath))
		}
		require.Equal(t, want, strings.Join(names, " "), file)
		git("stash", "-qu")
	}
	_, err = Affected(t.Context(), packages, "", "--output=stolen")
	require.ErrorContains(t, err, "fetch it first")
	require.NoFileExists(t, "../stolen")
}
