package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/simrun/baseline"
	"github.com/racelab/racelab/internal/simrun/symptom"
)

type runOptions struct {
	settings
	pattern     string
	runs        int
	time        time.Duration
	workers     int
	base, shard string
	json, junit string
	testJSON    string
	minRuns     int
	noRace      bool
	strict      bool
	seeds       string
	corpus      string
	noCorpus    bool
	aim         string
	symptom     *symptom.Symptom // nil unless there is an aim
	extraEnv    []string         // for this call alone

	baselineFile   string
	updateBaseline bool
	baseline       *baseline.File // nil unless there is a file
}

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [PACKAGES]",
		Short: "Explore schedules on all cores, and save each failure",
		Long: `Run explores the simulation tests of some packages on all cores. It goes on past
failures, groups them by cause, and saves a shrunk seed file for each under the
package's testdata/seeds. Ctrl-C stops it and keeps what it found.

A fifth of --runs or --time goes to a build with the race detector, where Go can
make one. With neither, each test gets as many runs as in go test, and a quarter
more in that build.

Arguments after -- go to the test binaries.`,
		Example: `  simrun run --time 10m ./...
  simrun run --runs 1000000 --run TestDrain ./queue
  simrun run --adopt --leaks ./queue
  simrun run --time 1h --shard 2/8 --junit results.xml ./...`,
		ValidArgsFunction: completeFolders,
	}
	var o runOptions
	f := cmd.Flags()
	f.IntVarP(&o.runs, "runs", "n", 0, "runs for each test, over all shards")
	f.DurationVarP(&o.time, "time", "t", 0, "how long to explore for, shared among the tests")
	addRunFlag(cmd, &o.pattern)
	f.StringVar(&o.skip, "skip", "", "leave out the tests that match this `regexp`, as in go test")
	f.StringVar(&o.changed, "changed", "", "only the packages that the changes since this git `revision` can affect")
	f.StringVar(&o.baselineFile, "baseline", "", "let the failures that this `file` lists pass")
	f.BoolVar(&o.updateBaseline, "update-baseline", false, "write this search's failures to the --baseline file, and let them pass")
	f.IntVar(&o.minRuns, "min-runs", 0, "fail if a test got fewer runs, unless it has no more schedules")
	f.IntVar(&o.workers, "workers", 0, "processes to explore in (default: one per core)")
	f.StringVar(&o.base, "base", "", "derive all seeds from these `hex` digits, to repeat a search (default: random)")
	f.StringVar(&o.shard, "shard", "", "take part `i/n` of the seeds, with i from 0 to n-1")
	f.StringVar(&o.json, "json", "", "write the results to this `file` as JSON; - is standard output")
	f.StringVar(&o.junit, "junit", "", "write the results to this `file` as JUnit XML; - is standard output")
	f.StringVar(&o.testJSON, "test-json", "", "write the results to this `file` as go test -json does; - is standard output")
	f.BoolVar(&o.noRace, "no-race", false, "give no share of the search to a build with the race detector")
	f.BoolVar(&o.strict, "strict", false, "with --adopt, fail if a test is inconclusive")
	f.StringVar(&o.seeds, "seeds", "", "keep seed files in this `folder`, below each package's import path (default: its testdata/seeds)")
	f.StringVar(&o.corpus, "corpus", "", "keep the best runs in this `folder`, and begin from those in it (default: in the cache, unless there is a --base)")
	f.BoolVar(&o.noCorpus, "no-corpus", false, "keep no runs, and begin from none")
	f.StringVar(&o.aim, "aim", "", "steer towards the panic, race report, goroutine dump or failed test in this log `file`")
	o.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := o.parse(cmd, args)
		if err != nil {
			return err
		}
		if err := o.check(cmd); err != nil {
			return usageError(cmd, err)
		}
		o.noRace = o.noRace || cmd.Flags().Changed("race") // which then decides for the whole search
		if err := o.resolvePaths(); err != nil {
			return err
		}
		return a.run(cmd.Context(), &o, args)
	}
	return cmd
}

func (o *runOptions) check(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch {
	case given("runs") && o.runs < 1:
		return errors.New("--runs must be at least 1")
	case given("workers") && o.workers < 1:
		return errors.New("--workers must be at least 1")
	case given("time") && o.time <= 0:
		return errors.New("--time must be more than 0")
	case o.noRace && o.Race:
		return errors.New("--race and --no-race contradict each other")
	case o.noCorpus && o.corpus != "":
		return errors.New("--corpus and --no-corpus contradict each other")
	case o.minRuns < 0:
		return errors.New("--min-runs cannot be negative")
	case given("changed") && o.changed == "":
		return errors.New("--changed needs a git revision")
	case o.changed != "" && o.binary != "":
		return errors.New("--changed needs the packages' sources, and --binary has none")
	case o.updateBaseline && o.baselineFile == "":
		return errors.New("--update-baseline needs --baseline, to name the file")
	}
	paths := []string{o.json, o.junit, o.testJSON, o.baselineFile}
	for i, path := range paths {
		if path != "" && slices.ContainsFunc(paths[:i], func(other string) bool { return other != "" && filepath.Clean(other) == filepath.Clean(path) }) {
			return errors.New("--test-json, --baseline, --json and --junit need different files")
		}
		// As in "--json ./...", where the flag was taken for a switch.
		if strings.HasSuffix(path, "...") || len(path) > 1 && path[0] == '-' || isFolder(path) {
			return fmt.Errorf("--test-json, --baseline, --json and --junit each take a file's name, and %q is not one", path)
		}
	}
	if given("base") {
		if _, err := seedfile.ParseSeed(o.base); err != nil {
			return fmt.Errorf("--base: %w", err)
		}
	}
	if given("shard") {
		if _, err := protocol.ParseShard(o.shard); err != nil {
			return fmt.Errorf("--shard is %q; it must be i/n with i from 0 to n-1, such as 0/4", o.shard)
		}
	}
	return nil
}

// resolvePaths reads the aim and the baseline, and makes folders independent of each package's.
func (o *runOptions) resolvePaths() (err error) {
	if o.aim != "" {
		if o.symptom, err = symptom.Read(o.aim); err != nil {
			return fmt.Errorf("--aim: %w", err)
		}
	}
	if err := o.readBaseline(); err != nil {
		return fmt.Errorf("--baseline: %w", err)
	}
	repeats := o.base != "" || os.Getenv(protocol.EnvBase) != ""
	if o.corpus == "" && !o.noCorpus && !repeats && os.Getenv(protocol.EnvCorpus) == "" {
		if cache, err := twin.CacheDir(); err == nil { // without one, as in a bare container, each search begins afresh
			o.corpus = filepath.Join(cache, twin.CorpusDir)
		}
	}
	for _, dir := range []*string{&o.seeds, &o.corpus} {
		if *dir != "" && err == nil {
			*dir, err = filepath.Abs(*dir)
		}
	}
	return err
}

func (o *runOptions) env(sim simulation, share time.Duration) []string {
	env := slices.Clone(o.extraEnv)
	set := func(when bool, name, value string) {
		if when {
			env = append(env, name+"="+value)
		}
	}
	set(o.runs > 0, protocol.EnvRuns, strconv.Itoa(o.runs))
	set(o.time > 0, protocol.EnvTime, share.String())
	set(o.workers > 0, protocol.EnvWorkers, strconv.Itoa(o.workers))
	set(o.base != "", protocol.EnvBase, o.base)
	set(o.seeds != "", protocol.EnvSeeds, filepath.Join(o.seeds, sim.binary.ImportPath))
	set(o.corpus != "" || o.noCorpus, protocol.EnvCorpus, o.corpus)
	if o.symptom != nil {
		lines, _ := json.Marshal(o.symptom.Aim) // they are plain data
		set(true, protocol.EnvAim, string(lines))
	}
	set(o.shard != "", protocol.EnvShard, o.shard)
	return env
}

func (a *app) run(ctx context.Context, o *runOptions, patterns []string) error {
	a.isQuiet = o.testJSON == "-" // gotestsum takes any other output for an error
	all, err := a.candidates(ctx, &o.settings, patterns, o.pattern)
	if err != nil {
		return err
	}
	// An unwritable file should not come to light after an hour's search.
	stdout := a.stdout
	if err := o.export(io.Discard, &results{Interrupted: true}); err != nil {
		return err
	}
	if o.json == "-" || o.junit == "-" {
		a.stdout = a.stderr
	}

	endAnnotations := func(*results) {}
	raceBuilds := a.buildForRaces(ctx, o, outermost(all))
	if a.isQuiet {
		defer func(stderr io.Writer) { a.stderr = stderr }(a.stderr)
		a.stdout, a.stderr = io.Discard, io.Discard
	} else {
		endAnnotations = a.beginAnnotations()
	}
	res := (&campaign{app: a, options: o, raceBuilds: raceBuilds}).run(ctx, outermost(all))
	if ranking := res.rank(); ranking != "" {
		a.print("%s", ranking)
	}
	if o.symptom != nil {
		a.print("%s", res.describeAim(o.aim))
	}
	err = a.reviseBaseline(o, res)
	endAnnotations(res)
	if len(all) == 0 {
		a.print("no test is affected by the changes since %s", o.changed)
	} else {
		a.print("%s", res.summary())
	}
	switch err := errors.Join(err, o.export(stdout, res)); {
	case err != nil:
		return err
	case o.updateBaseline:
	case res.count(statusFailed) > 0, res.tooFewRuns() > 0 && ctx.Err() == nil, o.strict && res.count(statusInconclusive) > 0:
		return errFailed
	case res.count(statusError) > 0:
		return fmt.Errorf("%s could not be explored", report.Count(res.count(statusError), "test"))
	case ctx.Err() == nil && res.count(statusPassed) == 0 && slices.ContainsFunc(res.Tests, func(r *testResult) bool { return r.isEmpty }):
		return errors.New("no run was made, so nothing was tested")
	}
	return ctx.Err()
}

func (o *runOptions) export(stdout io.Writer, res *results) error {
	write := func(path string, encode func(io.Writer) error) error {
		switch path {
		case "":
			return nil
		case "-":
			return encode(stdout)
		}
		return writeFile(path, encode)
	}
	return errors.Join(
		write(o.json, func(w io.Writer) error { return writeJSON(w, res) }),
		write(o.testJSON, func(w io.Writer) error { return res.writeTestEvents(w, o.strict) }),
		write(o.junit, res.writeJUnit))
}
