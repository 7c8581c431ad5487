// Package cli is the simrun command, with a file for each subcommand.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/present/report"
)

// Exit statuses.
const (
	exitPassed      = 0
	exitFailed      = 1
	exitMisuse      = 2
	exitInterrupted = 130
)

// echoTime is how long a further signal is taken for the same request. timeout(1)
// and service managers send one to the process, and one to its whole group.
const echoTime = 500 * time.Millisecond

// errFailed ends a command that has reported a test's failure.
var errFailed = errors.New("failed")

// version is set when an archive is built.
var version string

// app is one invocation of simrun. Results go to stdout; progress and errors to stderr.
type app struct {
	stdout, stderr io.Writer
	scratch        string // holds this invocation's binaries
	isQuiet        bool   // a slow build is not spoken of
	scratchFiles   int
	told           []string // notes that have been printed, since several tests may have the same
}

// Main runs simrun and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(echoTime, stop) }) // so that a second interrupt ends simrun at once
	a := &app{stdout: stdout, stderr: stderr}
	return a.execute(ctx, args)
}

func (a *app) execute(ctx context.Context, args []string) int {
	defer func() {
		_ = os.RemoveAll(a.scratch)
		twin.SweepScratch()
	}()
	root := a.rootCommand()
	root.SetArgs(args)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitPassed
	case errors.Is(err, errFailed):
		return exitFailed
	case ctx.Err() != nil:
		a.warn("interrupted")
		return exitInterrupted
	default:
		a.warn("%v", err)
		return exitMisuse
	}
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "simrun",
		Short: "Find, replay and explain concurrency bugs in Go tests",
		Long: `Simrun finds, replays and explains concurrency bugs in Go tests.

It exits with 0 if all passed, 1 if a failure was found or reproduced, and 2 for
misuse or a build error.`,
		Example: `  simrun run --time 1m ./...
  simrun replay testdata/seeds/TestDrain-7f3a9c0e.seed
  simrun view testdata/seeds/TestDrain-7f3a9c0e.seed`,
		Version:       ownVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(usageError)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			command.Flags().SortFlags = false
			root.AddCommand(command)
		}
	}
	group("Find failures:", a.listCommand(), a.runCommand(), a.verifyCommand())
	group("Understand one:", a.replayCommand(), a.shrinkCommand(), a.viewCommand(), a.debugCommand())
	group("Build and upkeep:", a.buildCommand(), a.migrateCommand(), a.envCommand(), a.doctorCommand(), a.cleanCommand())
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
}

func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// print writes a line of results. Its arguments may hold anything that a test wrote.
func (a *app) print(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stdout, report.Text(fmt.Sprintf(format, args...)))
}

func (a *app) warn(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, "simrun:", report.Text(fmt.Sprintf(format, args...)))
}

// scratchFile returns a new path that is removed when simrun ends.
func (a *app) scratchFile(name string) (_ string, err error) {
	if a.scratch == "" {
		if a.scratch, err = twin.MkdirScratch("simrun-"); err != nil {
			return "", err
		}
	}
	a.scratchFiles++
	return filepath.Join(a.scratch, fmt.Sprint(a.scratchFiles, "-", name)), nil
}

// shortPath returns path relative to the current folder, if it lies within it.
func shortPath(path string) string {
	if dir, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return path
}

func indent(text string) string {
	return "    " + strings.ReplaceAll(text, "\n", "\n    ")
}

// writeFile gives path what write produces, making folders as needed.
func writeFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
