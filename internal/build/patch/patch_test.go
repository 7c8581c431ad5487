package patch

import (
	"bytes"
	"cmp"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func findGoroot(t *testing.T) string {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(out))
}

func TestEditsStayOnTheirLines(t *testing.T) {
	goroot := findGoroot(t)
	files, err := Generate(goroot, runtime.Version())
	require.NoError(t, err)
	require.Contains(t, files, "runtime/proc.go")

	lines := func(name string, text []byte) map[string]int {
		set := token.NewFileSet()
		parsed, err := parser.ParseFile(set, name, text, 0)
		require.NoError(t, err)
		at := map[string]int{}
		for _, fn := range (&tree{files: map[string]*file{name: {ast: parsed}}}).funcs(name) {
			at[funcName(fn)] = set.Position(fn.End()).Line
		}
		return at
	}
	for name, patched := range files {
		original, err := os.ReadFile(filepath.Join(goroot, "src", name))
		if err != nil || !strings.HasSuffix(name, ".go") {
			continue
		}
		assert.False(t, bytes.Equal(original, patched), "%s is overlaid for nothing", name)
		now := lines(name, patched)
		for function, line := range lines(name, original) {
			assert.Equal(t, line, cmp.Or(now[function], now["raw"+function]), "%s in %s", function, name)
		}
	}
}

// Vet sees a payload file only in place, so one that no topic adds would go unchecked.
func TestAllOfThePayloadIsAdded(t *testing.T) {
	files, err := Generate(findGoroot(t), runtime.Version())
	require.NoError(t, err)
	require.NoError(t, fs.WalkDir(payloads, "_payload", func(path string, entry fs.DirEntry, err error) error {
		if name := strings.TrimPrefix(path, "_payload/"); err == nil && !entry.IsDir() && name != "sim_link.go" {
			assert.NotEmpty(t, files[name], "no topic adds %s", name)
		}
		return err
	}))
}

func TestSupported(t *testing.T) {
	for _, version := range []string{"go1.26.0", "go1.27.3", "go1.27rc1", "go1.26.8 X:nodwarf5", "go1.26.8-X:nodwarf5"} {
		assert.NoError(t, Supported(version))
	}
	for _, version := range []string{"go1.25.9", "go1.28.0", "devel go1.28-abcdef", ""} {
		assert.ErrorContains(t, Supported(version), "racelab supports go1.26 and go1.27")
	}
}

func TestAnchors(t *testing.T) {
	goroot := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(goroot, "src"), 0o700))
	const source = "package p\n\nfunc (r *R[K]) f() {\n\t// g(1)\n\tg( 1 )\n\tgg(1)\n}\n\nfunc h() { g(1) }\n"
	require.NoError(t, os.WriteFile(filepath.Join(goroot, "src", "p.go"), []byte(source), 0o600))
	edited := func(edit topic) (string, error) {
		files, err := apply(goroot, "go1.26.0", []topic{edit})
		return string(files["p.go"]), err
	}

	got, err := edited(func(t *tree) {
		t.enter("p.go", "R.f", "first()")
		t.replaceAll("p.go", "R.f", "g(1)", "before(); $0")
	})
	require.NoError(t, err)
	assert.Equal(t, "package p\n\nfunc (r *R[K]) f() { first();\n\t// g(1)\n\tbefore(); g( 1 )\n\tgg(1)\n}\n\nfunc h() { g(1) }\n", got)

	got, err = edited(func(t *tree) {
		t.after("p.go", "h", "g(1)", "; a()")
		t.after("p.go", "h", "g(1)", "; b()")
	})
	require.NoError(t, err)
	assert.Contains(t, got, "func h() { g(1); a(); b() }")

	for want, edit := range map[string]topic{
		`no "g(3)" in h`:         func(t *tree) { t.after("p.go", "h", "g(3)", "; x()") },
		"Go has a file":          func(t *tree) { t.create("p.go", "package p") },
		"no declaration of gone": func(t *tree) { t.enter("p.go", "gone", "x()") },
		`no "g(2)" in h`:         func(t *tree) { t.replace("p.go", "h", "g(2)", "x()") },
		"would move lines":       func(t *tree) { t.enter("p.go", "h", "x()\n") },
		"q.go":                   func(t *tree) { t.appendTo("q.go", "var x int") },
		"overlaps": func(t *tree) {
			t.replace("p.go", "h", "g(1)", "x()")
			t.replace("p.go", "h", "1", "2")
		},
	} {
		_, err := edited(edit)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "upgrade racelab")
	}
}
