package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/build/startup"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/simrun/testbin"
)

// settings say how a test binary is built and started.
type settings struct {
	testbin.Build
	binary   string // built earlier
	short    bool
	leaks    bool
	fresh    string // "true" or "false" if the flag was given
	stalls   time.Duration
	skip     string   // the pattern of the tests to leave out
	changed  string   // a git revision, or "" for all packages
	testArgs []string // what followed "--"
}

func (s *settings) addBuildFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.BoolVar(&s.Adopt, "adopt", false, "treat ordinary tests as simulations")
	f.BoolVar(&s.Race, "race", false, "build with the race detector")
	f.StringVar(&s.Tags, "tags", "", "build tags, separated by commas")
	f.StringVar(&s.Instrument, "instrument", os.Getenv(protocol.EnvInstrument), "give plain-memory points to the dependencies that match these `patterns`, separated by commas")
	f.BoolVar(&s.Unoptimised, "unoptimised", false, "build without optimisation or inlining")
	f.StringArrayVar(&s.Flags, "build-flag", nil, "pass a `flag` to go build, such as -trimpath (repeatable)")
}

func (s *settings) addFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.DurationVar(&s.stalls, "stalls", 0, "let up to this much virtual time pass while goroutines could run")
	f.BoolVar(&s.leaks, "leaks", false, "with --adopt, fail a test that leaves goroutines behind")
	f.Bool("fresh", false, "give each run, and each life of a node, its own package-level variables (the default with --adopt)")
	f.BoolVar(&s.short, "short", false, "as go test -short")
	s.addBuildFlags(cmd)
	f.StringVar(&s.binary, "binary", "", "use this `file` from 'simrun build', and build nothing")
}

// parse checks the flags, keeps what follows "--" for the test binary, and returns the rest.
func (s *settings) parse(cmd *cobra.Command, args []string) ([]string, error) {
	if s.stalls < 0 {
		return nil, usageError(cmd, errors.New("--stalls cannot be negative"))
	}
	if fresh := cmd.Flags().Lookup("fresh"); fresh != nil && fresh.Changed {
		s.fresh = fresh.Value.String()
	}
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, s.testArgs = args[:dash], args[dash:]
	}
	return args, nil
}

func (s *settings) call(mode protocol.Mode, pattern string, env ...string) testbin.Call {
	call := testbin.Call{Mode: mode, Run: pattern, Args: slices.Clone(s.testArgs), Env: slices.Clone(env)}
	if s.short {
		call.Args = append(call.Args, "-test.short")
	}
	if s.Adopt {
		call.Env = append(call.Env, protocol.EnvAdopt+"=1")
	}
	if s.leaks {
		call.Env = append(call.Env, protocol.EnvLeaks+"=1")
	}
	if s.fresh != "" {
		call.Env = append(call.Env, protocol.EnvFresh+"="+s.fresh)
	}
	if s.stalls > 0 {
		call.Env = append(call.Env, protocol.EnvStalls+"="+s.stalls.String())
	}
	call.Env = append(call.Env, protocol.EnvStartUp+"="+startup.For(call.Arguments(), call.Environ()))
	return call
}

// compile returns p's test binary, or the one that --binary names.
func (a *app) compile(ctx context.Context, s *settings, p testbin.Package) (*testbin.Binary, error) {
	if s.binary != "" {
		return testbin.Open(s.binary)
	}
	out, err := a.scratchFile(binaryName(p, runtime.GOOS))
	if err != nil {
		return nil, err
	}
	return a.compileTo(ctx, s.Build, p, out)
}

func (a *app) compileTo(ctx context.Context, how testbin.Build, p testbin.Package, out string) (*testbin.Binary, error) {
	built, told := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(told)
		select {
		case <-time.After(5 * time.Second):
			if !a.isQuiet {
				a.warn("still building %s; a first build also compiles the standard library", p.ImportPath)
			}
		case <-built:
		}
	}()
	defer func() {
		close(built)
		<-told
	}()
	return how.Compile(ctx, p, out)
}

func binaryName(p testbin.Package, goos string) string {
	if goos == "windows" {
		return path.Base(p.ImportPath) + ".test.exe"
	}
	return path.Base(p.ImportPath) + ".test"
}

// packages returns those that patterns name and that can hold simulations.
func (s *settings) packages(ctx context.Context, patterns []string) ([]testbin.Package, error) {
	if s.binary != "" {
		if len(patterns) > 0 {
			return nil, errors.New("--binary holds one package already; name no others")
		}
		b, err := testbin.Open(s.binary)
		if err != nil {
			return nil, err
		}
		return []testbin.Package{b.Package}, nil
	}
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	all, err := testbin.Find(ctx, "", s.Tags, patterns...)
	if err != nil {
		return nil, err
	}
	named := strings.Join(patterns, " ")
	if all = slices.DeleteFunc(all, func(p testbin.Package) bool { return !p.HasTests }); len(all) == 0 {
		return nil, fmt.Errorf("%s has no tests; ./... names every package below a folder", named)
	}
	if all = slices.DeleteFunc(all, func(p testbin.Package) bool { return !p.UsesSim && !s.Adopt }); len(all) == 0 {
		return nil, fmt.Errorf("no test in %s uses package sim; --adopt explores ordinary tests", named)
	}
	return all, nil
}

func completeFolders(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}
