package twin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/layout"
)

func TestParseGoArgs(t *testing.T) {
	for _, c := range []struct{ line, flags, packages string }{
		{"-race -v ./...", "-race=true", "./..."},
		{"-run -race -tags a,b . ./x", "-tags=a,b", ". ./x"},
		{"./x --ldflags '-X a.b=c d' -count 1 -trimpath", "'-ldflags=-X a.b=c d' -trimpath=true", "./x"},
		{"-gcflags=all=-N -gcflags -l", "-gcflags=all=-N -gcflags=-l", ""},
		{"-coverprofile c.out -test.run X .", "-cover=true", "."},
		{". -sim.runs 5 -race", "-race=true", "."},
		{". -sim.runs=5 stray -race", "", "."},
		{". -args -race", "", "."},
		{"-tags", "-tags=", ""},
	} {
		flags, packages := parseGoArgs(splitWords(c.line))
		require.Equal(t, c.flags, joinWords(flags.args()), c.line)
		require.Equal(t, c.packages, strings.Join(packages, " "), c.line)
	}
}

func TestFlagsOverrideGOFLAGS(t *testing.T) {
	opts := Options{Flags: []string{"-tags=mine", "-race=false"}, Tags: []string{"extra"}}
	flags := opts.flags(Toolchain{GOFLAGS: `-tags=theirs -json -race "-ldflags=-s -w"`})
	require.Equal(t, []string{"mine", "extra", buildTag}, flags.tags())
	require.False(t, flags.enabled("race"))
	require.Equal(t, "-s -w", flags.last("ldflags"))
	require.Empty(t, flags.last("json"))
}

func TestWordsSurviveQuoting(t *testing.T) {
	words := []string{"-X", "a.b=c d", `it's so`, `say "x"`, "", `"`}
	require.Equal(t, words, splitWords(joinWords(words)))
}

func TestGoTestIsRecognised(t *testing.T) {
	for line, want := range map[string]bool{
		"go test -v": true, "/x/go1.27.3 test -v": true, "go.exe -C dir test -v": true, "go -C=dir test -v": true,
		"go tool test2json": false, "gotestsum test -v": false, "go": false, "": false,
	} {
		args, ok := process{args: strings.Fields(line)}.goTestArgs()
		require.Equal(t, want, ok, line)
		if ok {
			require.Equal(t, []string{"-v"}, args)
		}
	}
}

func TestCompilerFlagsPerPackage(t *testing.T) {
	app, racelab := &goModule{Path: "app", Main: true}, &goModule{Path: layout.Module, Main: true}
	packages := []*goPackage{
		{ImportPath: "sync", Dir: "/go/sync", Standard: true, DepOnly: true},
		{ImportPath: "lib", Dir: "/mod/lib", Module: &goModule{Path: "lib"}, DepOnly: true},
		{ImportPath: "app/nested", Dir: "/mod/nested", Module: &goModule{Path: "app/nested"}, DepOnly: true},
		{ImportPath: layout.Module + "/internal/engine/sched", Dir: "/r/sched", Module: racelab, DepOnly: true},
		{ImportPath: layout.Module + "/internal/suite/x", Dir: "/r/x", Module: racelab, DepOnly: true},
		{ImportPath: "app/util", Dir: "/app/util", Module: app, DepOnly: true},
		{ImportPath: "app", Dir: "/app", Module: app},
	}
	const hooks, calls = "-race -d=checkptr=0,libfuzzer", "-d=ssa/intrinsics/off"
	for _, c := range []struct {
		line, goarch string
		want         []string
	}{
		{"", "amd64", []string{"", calls, calls, "", hooks, hooks, hooks}},
		{"", "386", []string{"", calls, calls, "", calls, calls, calls}},
		{"-race", "amd64", []string{"", "", "", "-race=false", "-d=libfuzzer", "-d=libfuzzer", "-d=libfuzzer"}},
		{"-gcflags=all=-N -gcflags=-m -gcflags=./util/...=-B", "amd64",
			[]string{"-N", calls + " -N", calls + " -N", "-N", hooks + " -N", hooks + " -B", hooks + " -m"}},
	} {
		flags, _ := parseGoArgs(strings.Fields(c.line))
		user := parseRules(flags, "gcflags", "/app", func(p *goPackage) bool { return !p.DepOnly })
		merged := parseRules(newInstrumentation(flags, user, Toolchain{GOOS: "linux", GOARCH: c.goarch}).gcflags(packages), "gcflags", "/app", nil)
		for i, p := range packages {
			require.Equal(t, c.want[i], joinWords(merged.flagsFor(p)), "%s with %q", p.ImportPath, c.line)
		}
		require.Equal(t, "app", merged[len(merged)-1].pattern, "Mode reads the last rule")
	}
}

func TestTestArgs(t *testing.T) {
	args := testArgs{"-test.bench", ".", "-test.benchtime=1x", "--test.run=A", "-test.run=B", "--", "-test.run=C"}
	require.Equal(t, ".", args.value("bench"))
	require.Equal(t, "B", args.value("run"))
	require.Equal(t, testArgs{"-test.benchtime=1x", "--", "-test.run=C"}, args.without("bench", "run"))
}
