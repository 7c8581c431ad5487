package twin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
)

// A process is another program that is running.
type process struct {
	parent int
	args   []string
	dir    string
}

func (p process) name() string {
	if len(p.args) == 0 {
		return ""
	}
	return strings.TrimSuffix(filepath.Base(p.args[0]), ".exe")
}

var (
	goProgram = regexp.MustCompile(`^go(tip|1[.\w]*)?$`)
	// goTestBinary is where go test puts a binary that it runs and throws away.
	goTestBinary = regexp.MustCompile(`/go-build\d+/b\d+/[^/]+$`)
)

// goTestArgs returns what follows "test", if p is go test.
func (p process) goTestArgs() ([]string, bool) {
	if !goProgram.MatchString(p.name()) {
		return nil, false
	}
	args := p.args[1:]
	if len(args) > 1 && strings.TrimLeft(args[0], "-") == "C" {
		args = args[2:]
	} else if len(args) > 0 && strings.HasPrefix(strings.TrimLeft(args[0], "-"), "C=") {
		args = args[1:]
	}
	if len(args) == 0 || args[0] != "test" {
		return nil, false
	}
	return args[1:], true
}

// An origin is how the running stock binary was built.
type origin struct {
	executable string
	content    []byte
	opts       Options
	// standalone is set for a binary from go test -c, whose sources and flags may have moved on.
	standalone bool
}

// findOrigin reads the flags from the command line of the go test that started
// us. Build information is the second choice: it lacks -overlay, -modfile,
// -coverpkg, all but the last -gcflags, and -ldflags under -trimpath.
func findOrigin() (*origin, error) {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Path == "" {
		return nil, errors.New("this test binary has no build information; build it with the go command, in a module")
	}
	o := new(origin)
	var err error
	if o.executable, err = os.Executable(); err != nil {
		return nil, err
	}
	if o.content, err = os.ReadFile(o.executable); err != nil {
		return nil, err
	}
	if o.opts.Dir, err = os.Getwd(); err != nil {
		return nil, err
	}
	o.opts.Packages = []string{strings.TrimSuffix(info.Path, ".test")}
	o.opts.Instrument = os.Getenv(protocol.EnvInstrument)
	var recorded goFlags
	recorded, o.opts.Env = recordedSettings(info)

	temporary := goTestBinary.MatchString(filepath.ToSlash(o.executable))
	o.opts.strip = temporary
	goTest, args, found := findGoTest(temporary)
	if !found {
		o.standalone = !temporary
		o.opts.Flags = recorded.args()
		return o, nil
	}
	flags, named := parseGoArgs(args)
	o.opts.Flags, o.opts.named = flags.args(), named
	o.opts.Dir = spelledLike(o.opts.Dir, goTest.dir)
	if o.opts.Packages[0] == "command-line-arguments" {
		o.opts.Packages = named
	}
	return o, nil
}

// findGoTest looks at the parent process, and past wrappers (go test -exec) if
// the binary is known to be go test's own.
func findGoTest(temporary bool) (goTest process, args []string, found bool) {
	pid := os.Getppid()
	for range 5 {
		p, err := inspectProcess(pid)
		if err != nil {
			break
		}
		if args, ok := p.goTestArgs(); ok {
			return p, args, true
		}
		if !temporary {
			break
		}
		pid = p.parent
	}
	return process{}, nil, false
}

// spelledLike returns dir as the go command saw it. The kernel resolves links
// in a working directory; go does not, and passes its spelling on in ours.
func spelledLike(ours, dir string) string {
	for d := ours; ; d = filepath.Dir(d) {
		if sameFile(d, dir) {
			return d
		}
		if d == filepath.Dir(d) {
			return dir
		}
	}
}

func recordedSettings(info *debug.BuildInfo) (flags goFlags, env []string) {
	for _, s := range info.Settings {
		name, isFlag := strings.CutPrefix(s.Key, "-")
		switch {
		case name == "compiler", name == "buildmode" && (s.Value == "exe" || s.Value == "archive"):
		case isFlag:
			flags = append(flags, goFlag{name, s.Value})
		case name == "GOFIPS140": // recorded in another form than it is set
		case strings.HasPrefix(name, "GO"), strings.HasPrefix(name, "CGO_"):
			env = append(env, name+"="+s.Value)
		}
	}
	return flags, env
}

// key names the twin in the cache.
func (o *origin) key() string {
	parts := []string{string(o.content), os.Getenv("GOFLAGS"), o.opts.Instrument}
	if !o.standalone {
		parts = slices.Concat(parts, []string{o.opts.Dir}, o.opts.Flags)
	}
	return digest(parts...)
}

// selectToolchain makes the build use the Go that built this binary.
func (o *origin) selectToolchain(ctx context.Context) (Toolchain, error) {
	ours := releaseOf(runtime.Version())
	tc, err := FindToolchain(ctx, o.opts.Dir, o.opts.Env)
	if err != nil || tc.GOVERSION == ours {
		return tc, err
	}
	o.opts.Env = append(o.opts.Env, "GOTOOLCHAIN="+ours, "GOROOT=")
	other, err := FindToolchain(ctx, o.opts.Dir, o.opts.Env)
	if err != nil {
		return tc, fmt.Errorf("this binary was built by %s, but the go on PATH is %s and cannot switch to it: %w",
			ours, tc.GOVERSION, err)
	}
	return other, nil
}

// sourceDir finds the package's directory among the file names in the binary,
// which holds test files of no other package. -trimpath leaves none.
func (o *origin) sourceDir() (string, bool) {
	suffix := []byte("_test.go\x00")
	for rest := o.content; ; {
		before, after, found := bytes.Cut(rest, suffix)
		if !found {
			return "", false
		}
		name := string(before[bytes.LastIndexByte(before, 0)+1:]) + "_test.go"
		if _, err := os.Stat(name); err == nil && filepath.IsAbs(name) {
			return filepath.Dir(name), true
		}
		rest = after
	}
}

// confirm makes sure that o.opts describe a standalone binary, by building the
// same bytes again. A twin of other sources would test something else.
func (o *origin) confirm(ctx context.Context, tc Toolchain, scratch string) error {
	rebuilt := filepath.Join(scratch, "stock.exe")
	defer func() { _ = os.Remove(rebuilt) }()
	cause := errors.New("its sources have changed, or it was built with flags that Go does not record in a binary " +
		"(-overlay, -modfile, -coverpkg, a second -gcflags, -ldflags with -trimpath)")
	for _, guess := range o.guesses(tc) {
		cmd := goCommand{goExecutable(tc.GOROOT), guess.Dir, guess.Env}
		if _, err := cmd.output(ctx, slices.Concat([]string{"test", "-c", "-vet=off", "-o", rebuilt}, guess.Flags, guess.Packages)...); err != nil {
			cause = err
			break
		}
		if content, err := os.ReadFile(rebuilt); err == nil && bytes.Equal(content, o.content) {
			o.opts = guess
			return nil
		}
	}
	return fmt.Errorf("this binary came from 'go test -c' and cannot be built again from %s: %w\n"+
		"Rebuild it, put such flags in GOFLAGS, or use 'simrun build' for a binary that needs no sources", o.opts.Dir, cause)
}

// guesses lists the ways that the binary may have been built. Build
// information says that there is coverage, but not of what kind.
func (o *origin) guesses(tc Toolchain) []Options {
	flags, _ := parseGoArgs(o.opts.Flags)
	if !flags.enabled("cover") {
		return []Options{o.opts}
	}
	scopes := []Options{o.opts}
	if bytes.Contains(o.content, []byte(" in "+strings.Join([]string{".", "..."}, "/"))) { // spelled so as not to match itself
		here := o.opts
		here.Flags = append(slices.Clone(here.Flags), "-coverpkg=./...")
		root := here
		root.Dir = filepath.Dir(tc.GOMOD)
		scopes = []Options{root, here, o.opts}
	}
	modes := []string{"set", "atomic", "count"}
	if flags.enabled("race") {
		modes = []string{"atomic"}
	}
	var guesses []Options
	for _, scope := range scopes {
		for _, mode := range modes {
			guess := scope
			guess.Flags = append(slices.Clone(scope.Flags), "-covermode="+mode)
			guesses = append(guesses, guess)
		}
	}
	return guesses
}
