package twin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/patch"
)

// buildTag selects the files that link to the patched runtime.
const buildTag = "racelab"

// Options describe an instrumented build. GOFLAGS applies as well.
type Options struct {
	Dir      string   // where the go command runs; empty for the current directory
	Packages []string // as given to go test; Build needs them to name one package
	Flags    []string // go build flags, such as -ldflags=...
	Env      []string // added to the environment, such as GOOS=darwin

	Tags     []string
	Race     bool
	Debug    bool // no optimisation or inlining, for a debugger
	Trimpath bool

	Instrument string // see protocol.EnvInstrument

	// Overlay adds or replaces files, by absolute path.
	Overlay map[string][]byte
	// Patch stands in for patch.Generate.
	Patch func(goroot, goVersion string) (map[string][]byte, error)

	named []string // what the user's go test named, for flags that have no pattern
	strip bool     // link without debugging information, as go test does when it keeps no binary
}

func (o Options) flags(tc Toolchain) goFlags {
	given, _ := parseGoArgs(o.Flags)
	flags := append(parseGOFLAGS(tc.GOFLAGS), given...)
	if o.Race {
		flags = append(flags, goFlag{"race", "true"})
	}
	if o.Trimpath {
		flags = append(flags, goFlag{"trimpath", "true"})
	}
	if o.Debug {
		flags = append(flags, goFlag{"gcflags", "all=-N -l"})
	}
	tags := slices.Concat(flags.tags(), o.Tags, []string{buildTag})
	return append(flags.without("tags"), goFlag{"tags", strings.Join(tags, ",")})
}

// A Plan is how to run the go command, or an IDE or Delve, for an instrumented build.
type Plan struct {
	Toolchain Toolchain
	Go        string   // the go executable
	Dir       string   // where to run it
	Flags     []string // build flags: the overlay, the tag and compiler flags
	Env       []string // variables that Flags need; often none

	cache    cache
	cmd      goCommand
	flags    goFlags
	targets  []string
	packages []*goPackage
	replaced map[string]string // the user's overlay
}

// Prepare writes the patched standard library to the cache and works out the
// flags for building opts.Packages on it. With no packages, the flags apply the
// patch and instrument nothing.
func Prepare(ctx context.Context, opts Options) (*Plan, error) {
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, err
	}
	tc, err := FindToolchain(ctx, dir, opts.Env)
	if err != nil {
		return nil, err
	}
	if err := patch.Supported(tc.GOVERSION); err != nil {
		return nil, err
	}
	p := &Plan{Toolchain: tc, Dir: dir, Env: slices.Clone(opts.Env), flags: opts.flags(tc), targets: opts.Packages}
	if p.cache, err = openCache(); err != nil {
		return nil, err
	}
	goroot, err := tc.overlayRoot(p.cache)
	if err != nil {
		return nil, err
	}
	if goroot != tc.GOROOT {
		p.Env = append(p.Env, "GOROOT="+goroot, "GOTOOLCHAIN=local")
	}
	p.Go = goExecutable(goroot)
	// GOFLAGS is merged into the flags, and an empty one would fall back to 'go env -w'.
	p.cmd = goCommand{p.Go, dir, p.Env}.with("GOROOT="+goroot, "GOTOOLCHAIN=local", "GOFLAGS=-vet=off")

	patched, err := p.applyOverlay(goroot, opts)
	if err != nil {
		return nil, err
	}
	if len(p.targets) > 0 {
		if err := p.instrument(ctx, opts, patched); err != nil {
			return nil, err
		}
	}
	p.Flags = p.flags.args()
	return p, nil
}

// applyOverlay returns the import paths of the standard packages that it patched.
func (p *Plan) applyOverlay(goroot string, opts Options) (map[string]bool, error) {
	generate := opts.Patch
	if generate == nil {
		generate = patch.Generate
	}
	std, err := generate(p.Toolchain.GOROOT, p.Toolchain.GOVERSION)
	if err != nil {
		return nil, err
	}
	files, patched := map[string][]byte{}, map[string]bool{}
	for name, content := range std {
		files[filepath.Join(goroot, "src", filepath.FromSlash(name))] = content
		patched[path.Dir(name)] = true
	}
	maps.Copy(files, opts.Overlay)
	if p.replaced, err = readOverlay(p.flags.last("overlay"), p.Dir); err != nil {
		return nil, err
	}
	overlay, err := p.cache.writeOverlay(files, p.replaced)
	if err != nil {
		return nil, err
	}
	p.flags = append(p.flags.without("overlay"), goFlag{"overlay", overlay})
	return patched, nil
}

// testOnlyFlags concern the package under test, and mean something else or nothing to go list and go build.
var testOnlyFlags = []string{"cover", "covermode", "coverpkg", "fuzz", "ldflags", "pgo"}

// instrument merges each package's instrumentation with the user's flags.
func (p *Plan) instrument(ctx context.Context, opts Options, patched map[string]bool) (err error) {
	p.packages, err = listPackages(ctx, p.cmd, append(p.flags.without(testOnlyFlags...), goFlag{"pgo", "off"}), p.targets)
	if err != nil {
		return err
	}
	alsoNamed := matchAny(opts.named, p.Dir)
	named := func(pkg *goPackage) bool { return pkg.Dir != "" && (!pkg.DepOnly || alsoNamed(pkg)) }
	user := parseRules(p.flags, "gcflags", p.Dir, named)
	in := newInstrumentation(p.flags, user, p.Toolchain)
	patterns, err := p.dependencyPatterns(ctx, opts.Instrument)
	if err != nil {
		return err
	}
	in.named = matchAny(patterns, p.Dir)
	p.flags = append(p.flags.without("gcflags"), in.gcflags(p.packages)...)
	p.flags = append(p.flags, asmflags(p.Toolchain, p.packages)...)
	p.narrowCoverage(patched)
	if tested := p.tested(); len(tested) == 1 {
		ldflags := parseRules(p.flags, "ldflags", p.Dir, named).flagsFor(tested[0])
		ours := recordPatterns(patterns)
		if opts.strip || slices.ContainsFunc(ldflags, stripsSymbols) {
			ours = append(ours, "-w") // and not -s: fresh globals find the variables by the symbol table
		}
		if len(ours) > 0 {
			ldflags = append(ours, slices.DeleteFunc(slices.Clone(ldflags), stripsSymbols)...)
			p.flags = append(p.flags.without("ldflags"), goFlag{"ldflags", joinWords(ldflags)})
		}
	}
	return nil
}

func stripsSymbols(ldflag string) bool {
	return slices.Contains([]string{"-s", "--s", "-s=true", "-s=1"}, ldflag)
}

// narrowCoverage takes the patched packages out of -coverpkg, as the cover
// tool reads past an overlay. The rest of the standard library goes with them.
func (p *Plan) narrowCoverage(patched map[string]bool) {
	covered := matchAny(strings.Split(p.flags.last("coverpkg"), ","), p.Dir)
	if !slices.ContainsFunc(p.packages, func(pkg *goPackage) bool { return patched[pkg.ImportPath] && covered(pkg) }) {
		return
	}
	var rest []string
	for _, pkg := range p.packages {
		if covered(pkg) && !pkg.Standard && !pkg.generated() {
			rest = append(rest, pkg.ImportPath)
		}
	}
	p.flags = append(p.flags.without("coverpkg"), goFlag{"coverpkg", strings.Join(rest, ",")})
}

func (p *Plan) tested() []*goPackage {
	return slices.DeleteFunc(slices.Clone(p.packages), func(pkg *goPackage) bool { return pkg.DepOnly || pkg.generated() })
}

// Command returns 'go verb' with the plan's flags and then args.
func (p *Plan) Command(ctx context.Context, verb string, args ...string) *exec.Cmd {
	return p.cmd.command(ctx, slices.Concat([]string{verb}, p.Flags, args)...)
}

// ErrNoTests is the cause of a failed Build for a package with no test files.
var ErrNoTests = errors.New("no test files")

// Build writes the instrumented test binary of one package to the file out.
func Build(ctx context.Context, opts Options, out string) error {
	if len(opts.Packages) == 0 {
		opts.Packages = []string{"."}
	}
	p, err := Prepare(ctx, opts)
	if err != nil {
		return err
	}
	defer p.cache.trim()
	return p.build(ctx, out)
}

func (p *Plan) build(ctx context.Context, out string) error {
	out, err := filepath.Abs(out)
	if err != nil {
		return err
	}
	switch tested := p.tested(); {
	case len(tested) != 1:
		return fmt.Errorf("%s names %d packages; a test binary is built from one", strings.Join(p.targets, " "), len(tested))
	case tested[0].Error == nil && !slices.ContainsFunc(p.packages, (*goPackage).generated):
		return fmt.Errorf("package %s has %w", tested[0].ImportPath, ErrNoTests)
	}
	if err = p.buildShared(ctx); err == nil {
		_, err = p.cmd.output(ctx, slices.Concat([]string{"test", "-c", "-vet=off", "-o", out}, p.Flags, p.targets)...)
	}
	if err != nil {
		return fmt.Errorf("the instrumented build failed: %w", err)
	}
	return nil
}

// buildShared compiles what other packages' twins need too, one process at a
// time. Go's build cache does not stop parallel commands from each compiling
// the whole patched standard library.
func (p *Plan) buildShared(ctx context.Context) error {
	var shared []string
	for _, pkg := range p.packages {
		if pkg.DepOnly && !pkg.generated() && pkg.Error == nil && pkg.Name != "main" && pkg.role() != layout.User {
			shared = append(shared, pkg.ImportPath)
		}
	}
	flavour := digest(p.Toolchain.GOROOT, p.Toolchain.GOOS, p.Toolchain.GOARCH, p.flags.last("race"), p.flags.last("trimpath"),
		strings.Join(parseRules(p.flags, "gcflags", p.Dir, nil).flagsFor(&goPackage{Standard: true}), " "))
	unlock, err := p.cache.lock(ctx, "shared", flavour)
	if err != nil {
		return err
	}
	defer unlock()
	for batch := range slices.Chunk(shared, 400) { // Windows limits a command line's length
		if _, err := p.cmd.output(ctx, slices.Concat([]string{"build"}, p.flags.without(testOnlyFlags...).args(), batch)...); err != nil {
			return err
		}
	}
	return nil
}
