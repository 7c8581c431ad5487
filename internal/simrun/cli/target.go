package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/simrun/testbin"
)

const targetUsage = "(SEEDFILE | PACKAGE TEST SEED)"

// A target is one run of one test, and the settings that it needs.
type target struct {
	settings
	pkg      testbin.Package
	test     string
	seed     string            // hex digits, or a seed file's absolute path
	recorded *protocol.Outcome // the seed file's content, if there is one
}

// targetCommand makes cmd take a target as its arguments.
func targetCommand(cmd *cobra.Command, run func(context.Context, *target) error) *cobra.Command {
	var s settings
	s.addFlags(cmd)
	cmd.Use += " " + targetUsage
	cmd.ValidArgsFunction = completeSeedFiles
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := s.parse(cmd, args)
		if err != nil {
			return err
		}
		t, err := resolve(cmd, s, args)
		if err != nil {
			return err
		}
		return run(cmd.Context(), t)
	}
	return cmd
}

func completeSeedFiles(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"seed"}, cobra.ShellCompDirectiveFilterFileExt
}

// namesTarget tells a target from package patterns, for commands that take either.
func namesTarget(args []string) bool {
	if len(args) == 3 {
		return strings.HasPrefix(args[1], "Test")
	}
	return len(args) == 1 && strings.HasSuffix(args[0], ".seed")
}

func resolve(cmd *cobra.Command, s settings, args []string) (*target, error) {
	t := &target{settings: s}
	var pattern string
	switch len(args) {
	case 1:
		if _, err := seedfile.ParseSeed(args[0]); err == nil && !exists(args[0]) {
			return nil, fmt.Errorf("a bare seed needs its package and test: %s ./pkg TestName %s", cmd.CommandPath(), args[0])
		}
		if err := t.load(cmd, args[0]); err != nil {
			return nil, err
		}
		pattern, t.test = t.recorded.Package, t.recorded.Test
	case 3:
		pattern, t.test, t.seed = args[0], args[1], args[2]
		if _, err := seedfile.ParseSeed(t.seed); err != nil {
			if !exists(t.seed) && !strings.HasSuffix(t.seed, ".seed") {
				return nil, err
			}
			if err := t.load(cmd, t.seed); err != nil {
				return nil, err
			}
		}
	default:
		return nil, usageError(cmd, errors.New("give a seed file, or a package, a test and a seed"))
	}
	if t.test == "" {
		return nil, usageError(cmd, errors.New("the test's name is empty"))
	}
	if t.binary != "" {
		b, err := testbin.Open(t.binary)
		if err != nil {
			return nil, err
		}
		t.pkg = b.Package
		return t, nil
	}
	return t, t.findPackage(cmd.Context(), pattern, len(args) == 1)
}

// load reads a seed file, and takes from it each setting that no flag gave.
func (t *target) load(cmd *cobra.Command, name string) (err error) {
	if t.seed, err = filepath.Abs(locateSeedFile(name)); err != nil {
		return err
	}
	o, err := seedfile.Read(shortPath(t.seed))
	if err != nil {
		return err
	}
	t.recorded = o
	inherit := func(flag string, setting *bool, recorded bool) {
		if !cmd.Flags().Changed(flag) {
			*setting = recorded
		}
	}
	mode := strings.Split(o.BuildMode, ",")
	inherit("race", &t.Race, slices.Contains(mode, "race"))
	inherit("unoptimised", &t.Unoptimised, slices.Contains(mode, "debug"))
	inherit("adopt", &t.Adopt, o.Adopted)
	inherit("leaks", &t.leaks, o.Leaks)
	inherit("short", &t.short, o.Short)
	if !cmd.Flags().Changed("instrument") {
		t.Instrument = o.Instrument
	}
	t.Tags, t.stalls = cmp.Or(t.Tags, o.Tags), cmp.Or(t.stalls, o.Stalls)
	return nil
}

// findPackage looks from the current folder. A package that only the seed file
// names may also be in the module that holds the file.
func (t *target) findPackage(ctx context.Context, pattern string, fromFile bool) error {
	found, err := testbin.Find(ctx, "", t.Tags, pattern)
	if err != nil && fromFile {
		if beside, besideErr := testbin.Find(ctx, filepath.Dir(t.seed), t.Tags, pattern); besideErr == nil {
			found, err = beside, nil
		}
	}
	switch {
	case err != nil && fromFile:
		return fmt.Errorf("%s belongs to package %s, which cannot be loaded here; run simrun inside its module\n%s",
			shortPath(t.seed), pattern, indent(err.Error()))
	case err != nil:
		return err
	case len(found) > 1:
		return fmt.Errorf("%s names %d packages; a seed belongs to one", pattern, len(found))
	case !found[0].HasTests:
		return fmt.Errorf("package %s has no tests", found[0].ImportPath)
	}
	t.pkg = found[0]
	t.Adopt = !t.pkg.UsesSim || t.Adopt && (t.recorded == nil || t.recorded.Adopted)
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// locateSeedFile returns name, or else the file that name means from some other
// folder of the module: a report gives the path from the test's own package.
func locateSeedFile(name string) string {
	root, err := os.Getwd()
	if err != nil || exists(name) || filepath.IsAbs(name) {
		return name
	}
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, "go.mod")) || exists(filepath.Join(dir, "go.work")) {
			return cmp.Or(searchBelow(dir, name), name)
		}
	}
	return name
}

// searchBelow returns the only file that name means from a folder below root, or "".
func searchBelow(root, name string) string {
	var found []string
	_ = filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if base := entry.Name(); dir != root && (base[0] == '.' || base == "vendor" || base == "node_modules") {
			return filepath.SkipDir
		}
		if path := filepath.Join(dir, name); exists(path) && !slices.Contains(found, path) {
			found = append(found, path)
		}
		return nil
	})
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

func (t *target) call(mode protocol.Mode, env ...string) testbin.Call {
	return t.settings.call(mode, protocol.RunPattern(t.test), append([]string{protocol.EnvSeed + "=" + t.seed}, env...)...)
}

// A playback is what became of a target.
type playback struct {
	replayed *protocol.Outcome // the run that the seed gave
	found    *protocol.Outcome // a failure that shrinking or a search near it gave, if any
}

// result returns the run that matters: a failing one, if there is one.
func (p playback) result() *protocol.Outcome { return cmp.Or(p.found, p.replayed) }

// play runs the target in a fresh process. If that process dies, it says so and returns errFailed.
func (a *app) play(ctx context.Context, binary *testbin.Binary, t *target, mode protocol.Mode, env ...string) (playback, error) {
	var p playback
	var problem error
	begun, subtest := false, ""
	progress, began := newMeter(a.stderr), time.Now()
	defer progress.clear()
	exit, err := binary.Run(ctx, t.call(mode, env...), func(e protocol.Event) {
		switch {
		case e.Type == protocol.Misuse:
			problem = errors.New(e.Text)
		case strings.HasPrefix(e.Test, t.test+"/"):
			subtest = cmp.Or(subtest, e.Test)
		case e.Test != t.test:
		case e.Type == protocol.Begin:
			begun = true
		case e.Type == protocol.Skipped:
			problem = fmt.Errorf("%s was skipped: %s", t.test, e.Text)
		case e.Type == protocol.Shrinking:
			progress.show(fmt.Sprintf("%.0fs: %s", time.Since(began).Seconds(), e.Text))
		case e.Type == protocol.Found:
			p.found = e.Outcome
		case e.Type == protocol.Replayed && (p.replayed == nil || p.replayed.Failure == nil):
			p.replayed = e.Outcome
		}
	})
	switch err = cmp.Or(ctx.Err(), err, problem); {
	case ctx.Err() != nil && p.found != nil: // the binary has saved how far it got
		return p, nil
	case err != nil:
		return p, err
	case p.replayed != nil:
		return p, nil
	case begun && exit.Crashed:
		a.print("%s\nFAIL: the test binary died during the run", exit.Output)
		return p, errFailed
	case !exit.Crashed && !slices.Contains(exit.Started, t.test):
		return p, fmt.Errorf("package %s has no test %s; 'simrun list' names its simulation tests", t.pkg.ImportPath, t.test)
	case subtest != "":
		return p, fmt.Errorf("%s starts no simulation itself; name a subtest, such as %s", t.test, report.Quote(subtest))
	case exit.Failed || exit.Skipped:
		return p, fmt.Errorf("%s ended before it replayed the seed:\n%s", t.test, exit.Output)
	}
	return p, fmt.Errorf("%s starts no simulation that this seed belongs to", t.test)
}

func (a *app) buildAndPlay(ctx context.Context, t *target, mode protocol.Mode, env ...string) (playback, error) {
	binary, err := a.compile(ctx, &t.settings, t.pkg)
	if err != nil {
		return playback{}, err
	}
	return a.play(ctx, binary, t, mode, env...)
}

// localise returns o with its seed file named from the current folder.
func localise(o *protocol.Outcome) *protocol.Outcome {
	local := *o
	if o.SeedFile != "" && !filepath.IsAbs(o.SeedFile) {
		local.SeedFile = filepath.Join(o.Dir, o.SeedFile)
	}
	local.SeedFile, local.Dir = shortPath(local.SeedFile), ""
	return &local
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
