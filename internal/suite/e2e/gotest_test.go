package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPlainGoTest(t *testing.T) {
	app := newApp(t)

	t.Run("run, v and count", func(t *testing.T) {
		out := app.in(t).pass("go", "test", "-v", "-count=2", "-run", "Simulated|Ordinary|Points", ".")
		for _, name := range []string{"Simulated", "OrdinaryMapOrder", "OrdinaryUnsafe", "OrdinaryIntrinsic", "PointsInDependency", "PointsAtPlainMemory"} {
			require.Equal(t, 2, strings.Count(out, "--- PASS: Test"+name+" "), out)
		}
		require.NotContains(t, out, "FuzzWhere")
		require.Len(t, app.twins(), 1)
	})
	built, err := os.Stat(app.twins()[0])
	require.NoError(t, err)

	t.Run("json", func(t *testing.T) {
		var passed []string
		for line := range strings.Lines(app.in(t).pass("go", "test", "-json", "-run", "Simulated", ".")) {
			var event struct{ Action, Test string }
			require.NoError(t, json.Unmarshal([]byte(line), &event), line)
			if event.Action == "pass" {
				passed = append(passed, event.Test)
			}
		}
		require.Equal(t, []string{"TestSimulated", ""}, passed)
	})

	t.Run("timeout", func(t *testing.T) {
		out := app.in(t).with("APP_HANG=1").fail("go", "test", "-timeout=100ms", "-run", "Hang", ".")
		require.Contains(t, out, "test timed out after 100ms")
	})

	t.Run("benchmarks stay on the stock runtime", func(t *testing.T) {
		args := []string{"test", "-v", "-bench=.", "-benchtime=1x", "-run=Simulated", "."}
		out := app.in(t).pass("go", args...)
		require.Equal(t, 1, strings.Count(out, "--- PASS: TestSimulated"), out)
		require.Equal(t, 1, strings.Count(out, "\nPASS\n"), out)
		require.Contains(t, out, "benchmark in twin: false")
		require.Contains(t, app.in(t).with("RACELAB_BENCH=1").pass("go", args...), "benchmark in twin: true")
	})

	t.Run("the twin is built once", func(t *testing.T) {
		require.Len(t, app.twins(), 1)
		now, err := os.Stat(app.twins()[0])
		require.NoError(t, err)
		require.Equal(t, built.ModTime(), now.ModTime())
	})

	t.Run("an unwritable cache fails only the simulations", func(t *testing.T) {
		// Under a file, since root may write to any directory.
		out := app.in(t).with("RACELAB_CACHE="+app.path("go.mod/cache")).fail("go", "test", "-v", "-run", "Simulated|MapOrder", ".")
		require.Equal(t, 1, strings.Count(out, "set RACELAB_CACHE to a writable directory"), out)
		require.Contains(t, out, "--- FAIL: TestSimulated")
		require.Contains(t, out, "--- PASS: TestOrdinaryMapOrder")
	})

	t.Run("a failed build fails only the simulations", func(t *testing.T) {
		app := app.in(t).with("RACELAB_CACHE=" + t.TempDir())
		app.write("broken.go", "//go:build racelab\n\npackage app\n\nvar _ = missing\n")
		out := app.fail("go", "test", "-v", "-run", "Simulated|MapOrder", ".")
		require.Equal(t, 1, strings.Count(out, "the instrumented build failed"), out)
		require.Contains(t, out, "undefined: missing")
		require.Contains(t, out, "--- PASS: TestOrdinaryMapOrder")
	})
}

func TestBuildFlagsReachTheTwin(t *testing.T) {
	app := newApp(t)
	app.write("../second.go", strings.Replace(app.read("app.go"), "first", "second", 1))
	app.write("../overlay.json", `{"Replace": {"app.go": "../second.go"}}`)
	app.write("../other.mod", app.read("go.mod"))
	app.write("../other.sum", app.read("go.sum"))
	app.write("go.mod", "module example.test/app\n\ngo 1.26.0\n")

	out := app.with("GOFLAGS=-buildvcs=false -tags=extra").pass("go", "test", "-v", "-run=Simulated",
		"-modfile", "../other.mod", "-overlay=../overlay.json", "-ldflags", "-X 'example.test/app.linked=two words'",
		"-gcflags=-l", "-gcflags=example.test/lib=-B")
	require.Contains(t, out, "edition=second linked=two words tagged=yes")
	settings := app.pass("go", "version", "-m", app.twins()[0])
	require.Contains(t, settings, "example.test/app=-race -d=checkptr=0,libfuzzer -l")
}

func TestCoverage(t *testing.T) {
	app := newApp(t)
	out := app.pass("go", "test", "-run=Simulated|Dependency", "-covermode=count", "-coverpkg=.,example.test/lib", "-coverprofile=c.out", ".")
	require.Regexp(t, `coverage: \d+\.\d% of statements in \., example.test/lib`, out)
	profile := app.read("c.out")
	require.True(t, strings.HasPrefix(profile, "mode: count\n"), profile)
	require.Regexp(t, `(?m)^example.test/app/app.go:9\.\S+ 1 1$`, profile, "Edition ran once")
	require.Regexp(t, `(?m)^example.test/app/app.go:11\.\S+ 1 0$`, profile, "Uncovered did not run")
	require.Regexp(t, `(?m)^example.test/lib/lib.go:\S+ 1 [1-9]\d*$`, profile, "a world's statements count")
}
