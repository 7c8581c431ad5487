// Package twin builds test binaries on the patched runtime.
//
// [Handover] is what makes plain go test work: a test binary that finds itself
// on the stock runtime builds its instrumented twin, with the flags it was
// itself built with, and becomes it. [Build] and [Prepare] do the same for
// tools, for any package.
package twin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/racelab/racelab/internal/build/startup"
	"github.com/racelab/racelab/internal/model/protocol"
)

var (
	handoverOnce sync.Once
	// errStock is why this process is still on the stock runtime.
	errStock = errors.New("this program is not a test binary, or did not call twin.Handover")
	// ownEntry is the cache entry that this process runs from, if any.
	ownEntry string
)

// Handover replaces a stock test binary's process with its twin, and is meant
// to be called from init. It returns in the twin, in a program that is not a
// test, and when the process must stay as it is; [Err] then says why.
func Handover() {
	handoverOnce.Do(func() {
		switch {
		case instrumented:
			restartIfUnprepared()
			_ = os.Setenv(protocol.EnvStartUp, startup.Plain) // for helper processes that a test starts
			holdEntry()
		case testing.Testing():
			errStock = handover()
		}
	})
}

// restartIfUnprepared is for a twin that was started by hand. The runtime and the
// race detector read their variables before any init function runs.
func restartIfUnprepared() {
	path, err := os.Executable()
	if err != nil || !testing.Testing() || underDebugger() {
		return
	}
	undecided := os.Getenv(protocol.EnvStartUp) == ""
	if undecided {
		chooseStartUp()
	}
	if setRaceOptions() || undecided {
		_ = become(path, os.Args[1:])
	}
}

func chooseStartUp() { _ = os.Setenv(protocol.EnvStartUp, startup.For(os.Args[1:], os.Environ())) }

func handover() error {
	chooseStartUp()
	args := testArgs(os.Args[1:])
	if args.value("list") != "" {
		return errors.New("the tests are only being listed")
	}
	if underDebugger() {
		return errors.New("a debugger would lose its breakpoints in the switch to the instrumented binary; " +
			"use 'simrun debug', or give the debugger the build flags that 'simrun env' prints")
	}
	if args.value("bench") != "" && os.Getenv("RACELAB_BENCH") != "1" {
		return runTestsApart(args)
	}
	path, err := locateTwin(context.Background())
	if err != nil {
		return err
	}
	setRaceOptions()
	return cannotStart(path, become(path, args))
}

func underDebugger() bool {
	parent, err := inspectProcess(os.Getppid())
	return err == nil && slices.Contains([]string{"dlv", "dlv-dap", "gdb", "lldb", "debugserver"}, parent.name())
}

// setRaceOptions makes the race detector of the next process report a race
// every time, as replay and shrinking need, and not once. It keeps the user's
// own settings, and reports whether it changed the environment.
func setRaceOptions() (changed bool) {
	if !strings.HasPrefix(Mode(), "race") {
		return false
	}
	user := os.Getenv(protocol.EnvRace)
	options := protocol.RaceOptions(user)
	return options != user && os.Setenv(protocol.EnvRace, options) == nil
}

func cannotStart(path string, err error) error {
	return fmt.Errorf("cannot start %s (%w); set RACELAB_CACHE to a directory that allows programs to run", path, err)
}

// holdEntry keeps the cache from dropping this binary, which workers are started from.
func holdEntry() {
	path, err := os.Executable()
	if entry := filepath.Dir(filepath.Dir(path)); err == nil && filepath.Base(filepath.Dir(entry)) == twinsDir {
		ownEntry = entry
		pin(path)
	}
}

// Err says why this process cannot simulate, or is nil if it can. Call it from
// a test, outside any world.
func Err() error {
	if !instrumented {
		return fmt.Errorf("cannot simulate in this process: %w", errStock)
	}
	declareInputs()
	return nil
}

// declareInputs shows go test what else the twin was built from. It keys a cached
// result on the stock binary, and on the variables and the files of the tested
// module that a test looks at. The stock binary lacks the engine's tagged files,
// which matters where racelab is that module, or is vendored in it.
var declareInputs = sync.OnceFunc(func() {
	_ = os.Getenv(protocol.EnvInstrument)
	if ownEntry == "" || testArgs(os.Args[1:]).value("testlogfile") == "" {
		return
	}
	inputs, _ := readInputs(ownEntry)
	for _, in := range inputs {
		if in.Engine {
			_, _ = os.Stat(in.Path)
		}
	}
})
