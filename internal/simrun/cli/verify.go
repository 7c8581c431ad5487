package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/simrun/testbin"
)

// conditions are what verify varies from one process to the next.
var conditions = [][]string{nil, {"GOMAXPROCS=1"}, {"GOMAXPROCS=8", "GOGC=1"}}

func conditionsOf(process int) []string { return conditions[process%len(conditions)] }

func describeProcess(process int) string {
	if env := conditionsOf(process); env != nil {
		return fmt.Sprintf("process %d (%s)", process+1, strings.Join(env, " "))
	}
	return fmt.Sprint("process ", process+1)
}

type verifyOptions struct {
	settings
	pattern, base   string
	runs, processes int
}

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [PACKAGES | SEEDFILE | PACKAGE TEST SEED]",
		Short: "Check that the same seeds give the same runs in fresh processes",
		Long: `Verify runs the same seeds in several fresh processes, with different GOMAXPROCS
and GOGC, and compares their trace hashes. Where they differ, it shows the first
step that does.

It exits with 1 if any differ, and 0 if all agree, whether or not the runs fail.`,
		Example: `  simrun verify ./...
  simrun verify --processes 10 testdata/seeds/TestDrain-7f3a9c0e.seed`,
	}
	var o verifyOptions
	cmd.Flags().IntVarP(&o.runs, "runs", "n", 100, "seeds for each test")
	cmd.Flags().IntVar(&o.processes, "processes", len(conditions), "processes to compare")
	cmd.Flags().StringVar(&o.base, "base", "", "derive the seeds from these `hex` digits (default: random)")
	addRunFlag(cmd, &o.pattern)
	o.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := o.parse(cmd, args)
		if err != nil {
			return err
		}
		if o.runs < 1 || o.processes < 2 {
			return usageError(cmd, errors.New("--runs must be at least 1, and --processes at least 2"))
		}
		o.base = cmp.Or(o.base, strconv.FormatUint(rand.Uint64(), 16))
		if _, err := seedfile.ParseSeed(o.base); err != nil {
			return usageError(cmd, fmt.Errorf("--base: %w", err))
		}
		if !namesTarget(args) {
			return a.verifyPackages(cmd.Context(), &o, args)
		}
		t, err := resolve(cmd, o.settings, args)
		if err != nil {
			return err
		}
		return a.verifyTarget(cmd.Context(), t, o.processes)
	}
	return cmd
}

func (a *app) verifyTarget(ctx context.Context, t *target, processes int) error {
	binary, err := a.compile(ctx, &t.settings, t.pkg)
	if err != nil {
		return err
	}
	first, difference, err := a.compareReplays(ctx, binary, t, processes)
	if err != nil {
		return err
	}
	sim := simulation{binary: binary, test: t.test}
	if difference != "" {
		a.print("FAIL  %s: %s", sim, difference)
		return errFailed
	}
	a.print("ok    %s: trace hash %s in %d processes", sim, first.Hash, processes)
	if t.recorded != nil && !first.Exact {
		a.print("%s", indent("the seed file recorded another run or failure, with hash "+t.recorded.Hash+", so the code or the build has changed since"))
	}
	return nil
}

// compareReplays returns the first replay of t, and how a later one differed from it, if any did.
func (a *app) compareReplays(ctx context.Context, binary *testbin.Binary, t *target, processes int) (first *protocol.Outcome, difference string, err error) {
	for i := range processes {
		p, err := a.play(ctx, binary, t, "", conditionsOf(i)...)
		if err != nil {
			return nil, "", err
		}
		o := p.replayed
		if first = cmp.Or(first, o); o.Hash != first.Hash {
			difference = fmt.Sprintf("trace hash %s in process 1, but %s in %s", first.Hash, o.Hash, describeProcess(i))
			if step := report.FirstDifference(first.Trace, o.Trace); step != "" {
				difference += "\n" + indent(step)
			}
			break
		}
	}
	return first, difference, nil
}

func (a *app) verifyPackages(ctx context.Context, o *verifyOptions, patterns []string) error {
	all, err := a.simulations(ctx, &o.settings, patterns, o.pattern)
	if err != nil {
		return err
	}
	var verdict error
	for _, sim := range all {
		if err := a.verifyTest(ctx, o, sim); errors.Is(err, errFailed) {
			verdict = err
		} else if err != nil {
			return err
		}
	}
	return verdict
}

func (a *app) verifyTest(ctx context.Context, o *verifyOptions, sim simulation) error {
	var first []protocol.SeedHash
	for i := range o.processes {
		hashes, exit, err := o.hashes(ctx, sim, i)
		switch {
		case err != nil:
			return err
		case exit.Crashed || exit.Failed && len(hashes) == 0:
			a.print("FAIL  %s: %s did not finish\n%s", sim, describeProcess(i), indent(exit.Output))
			return errFailed
		case i == 0 && len(hashes) == 0:
			a.print("skip  %s\n%s", sim, indent(strings.TrimSpace(exit.Output)))
			return nil
		case i == 0:
			first = hashes
		}
		for run := range min(len(first), len(hashes)) {
			if first[run] != hashes[run] {
				return a.explainMismatch(ctx, o, sim, first[run].Seed, run, i)
			}
		}
		if len(first) != len(hashes) {
			a.print("FAIL  %s: %s in process 1, but %d in %s", sim, report.Count(len(first), "run"), len(hashes), describeProcess(i))
			return errFailed
		}
	}
	a.print("ok    %s: %s, the same in %d processes", sim, report.Count(len(first), "run"), o.processes)
	return nil
}

func (o *verifyOptions) hashes(ctx context.Context, sim simulation, process int) (hashes []protocol.SeedHash, _ testbin.Exit, _ error) {
	env := append([]string{protocol.EnvBase + "=" + o.base, fmt.Sprint(protocol.EnvRuns, "=", o.runs), protocol.EnvTime + "="}, conditionsOf(process)...)
	var misuse error
	exit, err := sim.binary.Run(ctx, sim.call(o.settings, protocol.ModeHashes, env...), func(e protocol.Event) {
		switch {
		case e.Type == protocol.Misuse:
			misuse = fmt.Errorf("%s: %s", sim, e.Text)
		case e.Type == protocol.Hashes && e.Test == sim.test:
			hashes = append(hashes, e.Hashes...)
		}
	})
	return hashes, exit, cmp.Or(ctx.Err(), err, misuse)
}

// explainMismatch replays a seed that gave two hashes, to find the step at which its runs part.
func (a *app) explainMismatch(ctx context.Context, o *verifyOptions, sim simulation, seed string, run, process int) error {
	a.print("FAIL  %s: run %d (seed %s, --base %s) differs between process 1 and %s", sim, run+1, seed, o.base, describeProcess(process))
	t := &target{settings: o.settings, pkg: sim.binary.Package, test: sim.test, seed: seed}
	t.Adopt = t.Adopt && !sim.own
	_, difference, err := a.compareReplays(ctx, sim.binary, t, 2*len(conditions))
	if err != nil {
		return err
	}
	a.print("%s", indent(cmp.Or(difference, "alone, that seed repeats; the difference is rare, or comes from state that earlier runs left behind")))
	a.print("%s", indent("look for what a seed cannot decide: files, the environment, addresses, finalizers, what init read from the machine, and goroutines started outside the simulation"))
	return errFailed
}
