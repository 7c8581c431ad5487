package cli

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/simrun/testbin"
)

//go:embed delve.star
var delveScript string

type debugOptions struct {
	step      uint
	listen    string
	optimised bool
}

func (a *app) debugCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "debug",
		Short: "Replay under Delve, stopped at a step",
		Long: `Debug replays a run under Delve, and stops before the given step, as numbered by
'simrun replay'. With no step, it stops before the last one that leads to the
failure. Time is virtual, so waiting at a breakpoint changes nothing.

It uses an unoptimised build, in which every variable can be read, if that build
gives the same run.`,
		Example: `  simrun debug --step 12 testdata/seeds/TestDrain-7f3a9c0e.seed
  simrun debug --listen 127.0.0.1:2345 ./queue TestDrain 7f3a9c0e12b45d68`,
	}
	var o debugOptions
	cmd.Flags().UintVar(&o.step, "step", 0, "stop before this step")
	cmd.Flags().StringVar(&o.listen, "listen", "", "wait at this `address` for an IDE to attach, with no prompt")
	cmd.Flags().BoolVar(&o.optimised, "optimised", false, "do not try an unoptimised build")
	return targetCommand(cmd, func(ctx context.Context, t *target) error { return a.debug(ctx, t, o) })
}

func findDelve() (string, error) {
	if path, err := exec.LookPath("dlv"); err == nil {
		return path, nil
	}
	// go install puts it in a folder that is often not on PATH.
	out, _ := exec.Command("go", "env", "GOBIN", "GOPATH").Output()
	gobin, gopath, _ := strings.Cut(string(out), "\n")
	dirs := []string{strings.TrimSpace(gobin)}
	for _, dir := range filepath.SplitList(strings.TrimSpace(gopath)) {
		dirs = append(dirs, filepath.Join(dir, "bin"))
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, "dlv")); err == nil && dir != "" {
			return path, nil
		}
	}
	return "", errors.New("'simrun debug' needs dlv: go install github.com/go-delve/delve/cmd/dlv@latest")
}

func (a *app) debug(ctx context.Context, t *target, o debugOptions) error {
	delve, err := findDelve()
	if err != nil {
		return err
	}
	binary, err := a.compile(ctx, &t.settings, t.pkg)
	if err != nil {
		return err
	}
	p, err := a.play(ctx, binary, t, "")
	if err != nil {
		return err
	}
	run := p.result()
	step, err := chooseStep(run, int(o.step))
	if err != nil {
		return err
	}
	if t.recorded != nil && !run.Exact {
		a.warn("%s", conclusion(t.recorded, run))
	}
	// The debugger must see this very run, with no search for it, and an adopted test reads only UTF-8.
	if t.recorded != nil && (!run.Exact || t.Adopt) {
		if err := a.pin(t, run); err != nil {
			return err
		}
	}
	if !t.Unoptimised && !o.optimised && t.binary == "" {
		if binary, err = a.preferUnoptimised(ctx, t, binary, run); err != nil {
			return err
		}
	}

	if o.step > 0 && step.N != int(o.step) {
		a.warn("step %d only starts or resumes a goroutine, so the nearest operation stands in for it", o.step)
	}
	site := report.SiteOf(run.Trace, step.Site)
	a.warn("stopping before step %d: %s, %s at %s", step.N, report.Who(run.Trace, step.Goroutine), report.What(step), site)
	args := []string{"exec", binary.Path, "--wd", binary.Dir}
	if o.listen != "" {
		args = append(args, "--headless", "--listen", o.listen)
	} else {
		script, err := a.writeDelveScript(site)
		if err != nil {
			return err
		}
		args = append(args, "--init", script, "--allow-non-terminal-interactive")
	}
	call := t.call("", t.debugEnv(step.N)...)
	cmd := exec.Command(delve, slices.Concat(args, []string{"--"}, call.Arguments())...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = call.Environ(), os.Stdin, a.stdout, a.stderr

	// From here Ctrl-C is Delve's, to halt the program with.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("dlv: %w", err)
	}
	return nil
}

// writeDelveScript returns an init file that runs to the step at site.
func (a *app) writeDelveScript(site trace.Site) (string, error) {
	commands, err := a.scratchFile("init")
	if err != nil {
		return "", err
	}
	script := commands + ".star"
	return commands, errors.Join(
		os.WriteFile(script, fmt.Appendf(nil, "FILE = %q\n%s", path.Base(site.File), delveScript), 0o600),
		os.WriteFile(commands, []byte("source "+script+"\n"), 0o600))
}

// chooseStep returns step n of the run or, for 0, the last step before its
// failure. A goroutine's start or resumption is not in its own code, so the
// next operation stands in for it.
func chooseStep(run *protocol.Outcome, n int) (trace.Step, error) {
	var chosen trace.Step
	if run.Trace == nil || len(run.Trace.Steps) == 0 {
		return chosen, errors.New("the run has no steps to stop at")
	}
	if last := run.Trace.Steps[len(run.Trace.Steps)-1].N; n > last {
		return chosen, fmt.Errorf("the run has no step %d; its last is %d", n, last)
	}
	for _, s := range run.Trace.Steps {
		if n == 0 && s.Op == trace.OpFail {
			break
		}
		if !s.Op.Is(trace.Resumes | trace.Annotates) {
			if chosen = s; s.N >= n && (n > 0 || run.Failure == nil) {
				break
			}
		}
	}
	if chosen.N == 0 {
		return chosen, errors.New("the run has no operation to stop at; use 'simrun env' and a breakpoint of your own")
	}
	return chosen, nil
}

// pin makes t replay exactly this run.
func (a *app) pin(t *target, run *protocol.Outcome) (err error) {
	if t.seed, err = a.scratchFile("run.seed"); err != nil {
		return err
	}
	t.recorded = run
	return seedfile.Write(t.seed, run)
}

// preferUnoptimised returns an unoptimised binary if it gives the same run, and otherwise the one at hand.
func (a *app) preferUnoptimised(ctx context.Context, t *target, atHand *testbin.Binary, run *protocol.Outcome) (*testbin.Binary, error) {
	trial := *t
	trial.Unoptimised = true
	binary, err := a.compile(ctx, &trial.settings, t.pkg)
	if err != nil {
		return nil, err
	}
	p, err := a.play(ctx, binary, &trial, "")
	if err != nil {
		return nil, err
	}
	if p.replayed.Hash == run.Hash {
		return binary, nil
	}
	a.warn("an unoptimised build takes other steps, so this is the optimised one, and some variables cannot be read")
	return atHand, nil
}
