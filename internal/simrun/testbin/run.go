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
	Skip string // the -test.skip pattern
	Args []string
	Env  []string

	Kill <-chan struct{} // closed when its time is up; nil for never
}

// Arguments returns the binary's command line, without its name.
func (c Call) Arguments() []string {
	args := []string{"-test.run=" + c.Run}
	if c.Skip != "" {
		args = append(args, "-test.skip="+c.Skip)
	}
	return append(args, c.Args...)
}

// Environ returns the binary's environment. A seed left in ours must not turn
// an exploration into a replay.
func (c Call) Environ() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{protocol.EnvSeed, protocol.EnvMode, protocol.EnvEvents, protocol.EnvBreak, protocol.EnvRaceShare, protocol.EnvAdopt, protocol.EnvDeadline, protocol.EnvAim, protocol.EnvUnit}, name)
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
	Late        bool     // because it was killed for Call.Kill
	Skipped     bool     // some test was skipped
	Started     []string // tests and subtests
	FailedTests []string // of those
	Output      string   // what it printed, without the lines that only track tests

	goesOn bool // it is a host, and waits for another unit
}

// Run starts the binary, passes each of its events to handle as it appears,
// and waits for it to end. If ctx ends first, the binary is interrupted.
func (b *Binary) Run(ctx context.Context, call Call, handle func(protocol.Event)) (Exit, error) {
	p, err := b.start(ctx, call, nil)
	if err != nil {
		return Exit{}, err
	}
	defer p.tidy()
	return p.follow(call.Kill, handle)
}

// process is a binary that has been started.
type process struct {
	cmd    *exec.Cmd
	out    output
	events eventReader
	ended  chan struct{}
	tidy   func() // for when it has ended
}

func (b *Binary) start(ctx context.Context, call Call, stdin *os.File) (*process, error) {
	scratch, err := twin.Scratch()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(scratch, "events-")
	if err != nil {
		return nil, err
	}
	removeFile := func() {
		_ = file.Close()
		_ = os.Remove(file.Name())
	}

	cmd := exec.CommandContext(ctx, b.Path, append([]string{"-test.v"}, call.Arguments()...)...)
	p := &process{cmd: cmd, out: output{units: make(chan Exit, 1)}, events: eventReader{reader: bufio.NewReader(file)}, ended: make(chan struct{})}
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.Dir, &p.out, &p.out
	if stdin != nil {
		cmd.Stdin = stdin
	}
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
		removeFile()
		return nil, err
	}
	p.tidy = func() {
		release()
		removeFile()
	}
	go func() {
		_ = cmd.Wait() // ProcessState says how it ended
		close(p.ended)
	}()
	return p, nil
}

// follow passes on events until the process ends, or a host has done its unit.
func (p *process) follow(kill <-chan struct{}, handle func(protocol.Event)) (exit Exit, err error) {
	tick := time.NewTicker(pollInterval)
	defer tick.Stop()
	for running, late := true, false; running; {
		select {
		case exit = <-p.out.units:
			running, exit.goesOn = false, exit.goesOn && !late
		case <-p.ended:
			running, exit = false, p.exit(late)
		case <-kill:
			kill, late = nil, true
			_ = p.cmd.Process.Kill()
		case <-tick.C:
		}
		if err == nil {
			err = p.events.drain(handle)
		}
	}
	return exit, err
}

func (p *process) exit(wasKilled bool) Exit {
	if len(p.out.units) > 0 { // a host's last
		exit := <-p.out.units
		exit.goesOn = false
		return exit
	}
	exit := p.out.finish()
	exit.Failed = !p.cmd.ProcessState.Success()
	exit.Late = exit.Failed && wasKilled
	if exit.Crashed {
		exit.Output = strings.TrimSpace(exit.Output + "\n" + p.cmd.ProcessState.String())
	}
	return exit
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
