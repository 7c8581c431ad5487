package testbin

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/explore/tether"
	"github.com/racelab/racelab/internal/model/protocol"
)

const (
	pollInterval = 50 * time.Millisecond
	// windUpTime is how long an interrupted binary has to save what it found.
	windUpTime = 25 * time.Second
)

// Binary is an instrumented test binary.
type Binary struct {
	Package
	Path string
}

// Call is one start of a binary.
type Call struct {
	Mode protocol.Mode
	Run  string // the -test.run pattern
	Args []string
	Env  []string

	KillAt time.Time // zero for never
}

// Arguments returns the binary's command line, without its name.
func (c Call) Arguments() []string {
	return slices.Concat([]string{"-test.run=" + c.Run}, c.Args)
}

// Environ returns the binary's environment. A seed left in ours must not turn
// an exploration into a replay.
func (c Call) Environ() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{protocol.EnvSeed, protocol.EnvMode, protocol.EnvEvents, protocol.EnvBreak, protocol.EnvRaceShare, protocol.EnvAdopt, protocol.EnvDeadline, protocol.EnvAim}, name)
	})
	inherited = append(inherited, protocol.NoExitDelay(os.Getenv(protocol.EnvRace)))
	if c.Mode != "" {
		inherited = append(inherited, protocol.EnvMode+"="+string(c.Mode))
	}
	return append(inherited, c.Env...)
}

// Exit is how a binary ended.
type Exit struct {
	Failed      bool
	Crashed     bool     // it ended before package testing gave its verdict
	Late        bool     // because it was killed at Call.KillAt
	Skipped     bool     // some test was skipped
	Started     []string // tests and subtests
	FailedTests []string // of those
	Output      string   // what it printed, without the lines that only track tests
}

// Run starts the binary, passes each of its events to handle as it appears,
// and waits for it to end. If ctx ends first, the binary is interrupted.
func (b *Binary) Run(ctx context.Context, call Call, handle func(protocol.Event)) (Exit, error) {
	scratch, err := twin.Scratch()
	if err != nil {
		return Exit{}, err
	}
	file, err := os.CreateTemp(scratch, "events-")
	if err != nil {
		return Exit{}, err
	}
	defer func() {
		_ = file.Close()
		_ = os.Remove(file.Name())
	}()

	var out output
	cmd := exec.CommandContext(ctx, b.Path, append([]string{"-test.v"}, call.Arguments()...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.Dir, &out, &out
	cmd.Env = append(call.Environ(), protocol.EnvEvents+"="+file.Name(), "PWD="+b.Dir)
	cmd.WaitDelay = windUpTime
	cmd.Cancel = func() error {
		if cmd.Process.Signal(os.Interrupt) != nil { // Windows cannot send one
			return cmd.Process.Kill()
		}
		return nil
	}
	release, err := tether.Start(cmd)
	if err != nil {
		return Exit{}, err
	}
	defer release()
	var late atomic.Bool
	if !call.KillAt.IsZero() {
		defer time.AfterFunc(time.Until(call.KillAt), func() {
			late.Store(true) // first, since the process may be seen to end before Kill returns
			_ = cmd.Process.Kill()
		}).Stop()
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState says how it ended
		close(ended)
	}()

	events := eventReader{reader: bufio.NewReader(file)}
	tick := time.NewTicker(pollInterval)
	defer tick.Stop()
	for running := true; running; {
		select {
		case <-ended:
			running = false
		case <-tick.C:
		}
		if err == nil {
			err = events.drain(handle)
		}
	}
	exit := out.finish()
	exit.Failed = !cmd.ProcessState.Success()
	exit.Late = exit.Failed && late.Load()
	if exit.Crashed {
		exit.Output = strings.TrimSpace(exit.Output + "\n" + cmd.ProcessState.String())
	}
	return exit, err
}

// eventReader follows a file that is still being written.
type eventReader struct {
	reader  *bufio.Reader
	partial []byte
}

func (r *eventReader) drain(handle func(protocol.Event)) error {
	for {
		more, err := r.reader.ReadBytes('\n')
		r.partial = append(r.partial, more...)
		if errors.Is(err, io.EOF) {
			return nil
		}
		var event protocol.Event
		if err == nil {
			err = json.Unmarshal(r.partial, &event)
		}
		if err != nil {
			return fmt.Errorf("cannot read the test binary's events (%w); use the simrun of the racelab version in go.mod", err)
		}
		r.partial = nil
		handle(event)
	}
}
