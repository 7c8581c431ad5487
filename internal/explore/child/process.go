package child

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os/exec"
	"time"

	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/tether"
)

// maxPrinted is how much is kept of a child's output: enough for the cause of a crash and its stack.
const maxPrinted = 8 << 10

// Process is the parent's end of a child.
type Process struct {
	cmd     *exec.Cmd
	input   io.WriteCloser
	replies chan Reply // closed when the process has ended
	printed []byte     // the start of its output since its last reply; read's own until replies is closed
}

// startProcess calls tidy once the process has ended.
func startProcess(cmd *exec.Cmd, job Job, tidy func()) (*Process, error) {
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	release, err := tether.Start(cmd)
	if err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, input: input, replies: make(chan Reply)}
	go func() {
		defer close(p.replies)
		defer tidy()
		defer release()
		p.read(output)
	}()
	go func() { // a large job fills the pipe until the child's test comes to read it
		_ = json.NewEncoder(input).Encode(job) // a child that has died shows by its closed replies
	}()
	return p, nil
}

func (p *Process) read(output io.Reader) {
	lines := bufio.NewReader(output)
	for {
		line, err := lines.ReadBytes('\n')
		reply, isReply := parseReply(line)
		switch {
		case isReply:
			if !reply.Alive {
				p.printed = p.printed[:0]
			}
			p.replies <- reply
		case len(p.printed) < maxPrinted:
			p.printed = append(p.printed, line...)
		}
		if err != nil {
			_ = p.cmd.Wait() // its state is in cmd
			return
		}
	}
}

func parseReply(line []byte) (reply Reply, ok bool) {
	text, marked := bytes.CutPrefix(line, []byte(replyMarker))
	if !marked {
		return Reply{}, false
	}
	err := json.Unmarshal(text, &reply)
	return reply, err == nil
}

// Assign gives a worker its next stretch. If it has died, Next will say so.
func (p *Process) Assign(st loop.Stretch) { _ = json.NewEncoder(p.input).Encode(st) }

// Dismiss tells a worker to send what it has, and end. It may be called again.
func (p *Process) Dismiss() { _ = p.input.Close() }

// Next returns the child's next reply, or false if it ends or stays silent. It
// counts ticks rather than the time, so that a pause by Ctrl-Z is no silence.
func (p *Process) Next(timeout time.Duration) (Reply, bool) {
	const ticks = 16
	ticker := time.NewTicker(timeout / ticks)
	defer ticker.Stop()
	for range ticks {
		select {
		case reply, ok := <-p.replies:
			return reply, ok
		case <-ticker.C:
		}
	}
	return Reply{}, false
}

// killAfter kills the child when ctx ends, unless spare is called first and returns true.
func (p *Process) killAfter(ctx context.Context) (spare func() bool) {
	return context.AfterFunc(ctx, func() { _ = p.cmd.Process.Kill() })
}

// End gives the child a moment to clean up, and waits until it is gone.
func (p *Process) End(grace time.Duration) {
	p.Dismiss()
	kill := time.AfterFunc(grace, func() { _ = p.cmd.Process.Kill() })
	defer kill.Stop()
	for range p.replies {
	}
}

// Exit says how the child ended, and what it printed last. Call it after End.
func (p *Process) Exit() (state, printed string) {
	return p.cmd.ProcessState.String(), string(p.printed)
}
