package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
)

// launch is an entry for the launch.json of VS Code's Go extension.
type launch struct {
	Name       string            `json:"name"`
	Type       string            `json:"type"`
	Request    string            `json:"request"`
	Mode       string            `json:"mode"`
	Program    string            `json:"program"`
	BuildFlags []string          `json:"buildFlags"`
	Env        map[string]string `json:"env"`
	Args       []string          `json:"args,omitempty"`
}

func (a *app) envCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "env [PACKAGE | SEEDFILE | PACKAGE TEST SEED]",
		Short: "Print what an IDE needs to debug a simulation",
		Long: `Env prints the build flags, environment and arguments with which an IDE or Delve
builds and runs an instrumented test itself. Given a seed, they replay it.

The flags name files in the cache, so ask again after changing Go or racelab,
or after 'simrun clean'.`,
		Example: `  simrun env ./queue
  simrun env --json --step 12 testdata/seeds/TestDrain-7f3a9c0e.seed`,
	}
	var s settings
	asJSON := cmd.Flags().Bool("json", false, "print an entry for VS Code's launch.json")
	step := cmd.Flags().Uint("step", 0, "stop the debugger before this step of the seed")
	optimised := cmd.Flags().Bool("optimised", false, "keep optimisation on, for a failure that needs it")
	s.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := s.parse(cmd, args)
		if err != nil {
			return err
		}
		t, err := envTarget(cmd, s, args)
		if err != nil {
			return err
		}
		if *step > 0 && t.seed == "" {
			return usageError(cmd, errors.New("--step needs a seed"))
		}
		t.Unoptimised = !*optimised
		plan, err := twin.Prepare(cmd.Context(), t.Options(t.pkg))
		if err != nil {
			return err
		}
		call := t.settings.call("", "", t.debugEnv(0)...)
		testArgs := call.Args
		if t.seed != "" {
			call = t.call("", t.debugEnv(int(*step))...)
			testArgs = call.Arguments()
		}
		env := slices.Concat(plan.Env, call.Env)
		if !*asJSON {
			a.printEnv(t, plan.Flags, env, testArgs)
			return nil
		}
		l := launch{
			Name: strings.TrimSpace("racelab " + t.test), Type: "go", Request: "launch", Mode: "test",
			Program: t.pkg.Dir, BuildFlags: plan.Flags, Env: map[string]string{}, Args: testArgs,
		}
		for _, entry := range env {
			name, value, _ := strings.Cut(entry, "=")
			l.Env[name] = value
		}
		return writeJSON(a.stdout, l)
	}
	return cmd
}

func envTarget(cmd *cobra.Command, s settings, args []string) (*target, error) {
	if namesTarget(args) {
		return resolve(cmd, s, args)
	}
	packages, err := s.packages(cmd.Context(), args)
	if err != nil {
		return nil, err
	}
	if len(packages) > 1 {
		return nil, fmt.Errorf("the flags differ from one package to the next; name one, not %d", len(packages))
	}
	return &target{settings: s, pkg: packages[0]}, nil
}

func (a *app) printEnv(t *target, flags, env, args []string) {
	for i, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		env[i] = name + "=" + report.Quote(value)
	}
	a.print("folder:       %s", report.Quote(t.pkg.Dir))
	a.print("build flags:  %s", report.Command(flags...))
	a.print("environment:  %s", strings.Join(env, " "))
	a.print("arguments:    %s", report.Command(args...))
}

// debugEnv keeps a run in one process, and lets it sit at a breakpoint for as long as it likes.
func (t *target) debugEnv(step int) []string {
	env := []string{protocol.EnvStuck + "=0", protocol.EnvWorkers + "=1"}
	if t.Race { // or the binary would start itself again to set these, and lose the debugger
		env = append(env, protocol.EnvRace+"="+protocol.RaceOptions(os.Getenv(protocol.EnvRace)))
	}
	if step > 0 {
		env = append(env, fmt.Sprint(protocol.EnvBreak, "=", step))
	}
	return env
}
