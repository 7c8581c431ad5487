package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func fullApp(t *testing.T) *module {
	needFull(t)
	return newApp(t)
}

func TestResultCacheFollowsEdits(t *testing.T) {
	app := fullApp(t)
	args := []string{"test", "-v", "-run=Simulated", "."}
	time.Sleep(2 * time.Second) // go test caches nothing that looked at a file this new
	require.NotContains(t, app.pass("go", args...), "(cached)")
	require.Contains(t, app.pass("go", args...), "(cached)")
	app.edit("app.go", "first", "second")
	require.Contains(t, app.pass("go", args...), "edition=second")
}

func TestTwinFollowsFilesThatTheStockBinaryLacks(t *testing.T) {
	app := fullApp(t)
	app.write("only.go", "//go:build racelab\n\npackage app\n\nfunc init() { tagged = \"before\" }\n")
	require.Contains(t, app.pass("go", "test", "-v", "-run=Simulated"), "tagged=before")
	app.edit("only.go", "before", "after")
	require.Contains(t, app.pass("go", "test", "-v", "-run=Simulated"), "tagged=after")
}

func TestCompiledBinaryRunsLater(t *testing.T) {
	app := fullApp(t)
	binary := app.path("../app.exe")
	app.pass("go", "test", "-c", "-o", binary, "-tags=extra", "-ldflags=-X example.test/app.linked=yes")
	elsewhere := app.with()
	elsewhere.dir = t.TempDir()
	args := []string{"-test.run=Simulated"}
	require.Contains(t, elsewhere.pass(binary, args...), "edition=first linked=yes tagged=yes")
	require.Contains(t, elsewhere.with("PATH=").pass(binary, args...), "edition=first", "a cached twin needs no go command")
	require.Contains(t, elsewhere.with("PATH=", "RACELAB_CACHE="+t.TempDir()).fail(binary, args...), "no go command on PATH")

	app.edit("app.go", "first", "second")
	require.Contains(t, elsewhere.pass(binary, args...), "edition=first", "the twin is of the binary, not of today's sources")
	require.Contains(t, elsewhere.with("RACELAB_CACHE="+t.TempDir()).fail(binary, args...), "its sources have changed")

	app.pass("go", "test", "-c", "-o", binary, "-covermode=atomic", "-coverpkg=./...")
	require.Contains(t, app.pass(binary, "-test.run=Simulated", "-test.coverprofile=c.out"), "of statements in ./...")
	require.Contains(t, app.read("c.out"), "mode: atomic")
}

func TestWorkspace(t *testing.T) {
	app := fullApp(t)
	app.write("../go.work", "go 1.26.0\n\nuse (\n\t\"./my app\"\n\t./lib\n)\n")
	app.edit("../lib/lib.go", "atomic.StoreInt64(n, atomic.LoadInt64(n)+1)", "*n++; _ = atomic.AddInt64")
	out := app.pass("go", "test", "-C", "..", "-v", "-run=Points", "example.test/app")
	require.Contains(t, out, "--- PASS: TestPointsInDependency", "every workspace module has access points")
}

func TestVendoring(t *testing.T) {
	app := fullApp(t)
	app.pass("go", "mod", "vendor")
	require.NoError(t, os.RemoveAll(app.path("../lib")))
	require.Contains(t, app.pass("go", "test", "-v", "-run=Points"), "--- PASS: TestPointsInDependency")
}

func TestFilesOnTheCommandLine(t *testing.T) {
	out := fullApp(t).pass("go", "test", "-v", "-run=Points", "app.go", "app_test.go")
	require.Contains(t, out, "--- PASS: TestPointsAtPlainMemory")
}

func TestExecWrapper(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	app := fullApp(t)
	out := app.pass("go", "test", "-run=Simulated", "-covermode=count", "-exec", `sh -c '"$0" "$@"; exit $?'`, "-coverprofile=c.out")
	require.Contains(t, app.read("c.out"), "mode: count", out)
}

func TestCgoAndAssemblyInParallelPackages(t *testing.T) {
	app := fullApp(t)
	_, err := exec.LookPath(strings.TrimSpace(app.pass("go", "env", "CC")))
	require.NoError(t, err, "this test needs a C compiler")
	out := app.pass("go", "test", "-v", "-run=Native|Simulated", "./...")
	require.Contains(t, out, "--- PASS: TestNative")
	require.Len(t, app.twins(), 2)
}

func TestFuzzWorkers(t *testing.T) {
	out := fullApp(t).pass("go", "test", "-run=^$", "-fuzz=Where", "-fuzztime=50x")
	require.Contains(t, out, "now fuzzing with")
	require.NotContains(t, out, "without coverage guidance")
}

func TestCoverageOfEverything(t *testing.T) {
	app := fullApp(t)
	app.pass("go", "test", "-run=Simulated", "-coverpkg=all", "-coverprofile=c.out")
	require.Contains(t, app.read("c.out"), "example.test/lib/lib.go")
}

func TestRaceDetector(t *testing.T) {
	app := fullApp(t)
	require.Contains(t, app.pass("go", "test", "-v", "-race", "-run=Simulated|Dependency|MapOrder"), "--- PASS: TestPointsInDependency")
	require.Contains(t, app.pass("go", "version", "-m", app.twins()[0]), "-race=true")
}

// Each of these settings makes Go compile the standard library afresh, stock
// and patched, so they share one build.
func TestSettingsThatReachEveryPackage(t *testing.T) {
	app := fullApp(t).with("GOEXPERIMENT=nogreenteagc")
	out := app.pass("go", "test", "-v", "-run=Simulated|Points", "-trimpath", "-gcflags=all=-N -l", "-ldflags=-X example.test/app.linked=yes")
	require.Contains(t, out, "--- PASS: TestPointsAtPlainMemory")
	require.Contains(t, out, "linked=yes tagged=unset file=example.test/app/app_test.go", "-trimpath hides -ldflags from build information")
	settings := app.pass("go", "version", "-m", app.twins()[0])
	require.Contains(t, settings, "-N -l")
	require.Contains(t, settings, "GOEXPERIMENT=nogreenteagc")
}

// A downloaded toolchain is also a read-only GOROOT. It is the Makefile's NEXT_GO, so as to share its builds.
func TestDownloadedToolchain(t *testing.T) {
	app := fullApp(t).with("GOTOOLCHAIN=go1.27.3", "GOPROXY="+os.Getenv("GOPROXY"))
	require.Contains(t, app.pass("go", "test", "-v", "-run=Simulated|Points"), "--- PASS: TestPointsAtPlainMemory")
	require.Contains(t, app.pass("go", "version", app.twins()[0]), "go1.27.3")
}

func TestUnsupportedGo(t *testing.T) {
	app := fullApp(t)
	// No later release exists to test with, so the binary is told that it is one.
	out := app.fail("go", "test", "-v", "-run=Simulated|MapOrder", "-ldflags=-X runtime.buildVersion=go1.99.0")
	require.Equal(t, 1, strings.Count(out, "cannot simulate"), out)
	require.Contains(t, out, "go1.99.0")
	require.Contains(t, out, "--- PASS: TestOrdinaryMapOrder")
}

func TestProgramsNeverHandOver(t *testing.T) {
	app := fullApp(t)
	app.write("cmd/main.go", "package main\n\nimport _ \""+racelab+"/sim\"\n\nfunc main() { println(\"ran\") }\n")
	require.Equal(t, "ran\n", app.pass("go", "run", "./cmd"))
	require.NoDirExists(t, filepath.Join(app.cache, "racelab-twins"))
}

func TestNoHandoverUnderADebugger(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a shell that can be copied")
	}
	app := fullApp(t)
	// A shell of that name stands in for Delve.
	require.NoError(t, os.WriteFile(app.path("../dlv"), []byte(readFile(t, "/bin/sh")), 0o777))
	app.pass("go", "test", "-c", "-o", "app.exe")
	out := app.fail(app.path("../dlv"), "-c", "./app.exe -test.v -test.run='Simulated|MapOrder'; exit $?")
	require.Contains(t, out, "simrun debug")
	require.Contains(t, out, "--- PASS: TestOrdinaryMapOrder")
}
