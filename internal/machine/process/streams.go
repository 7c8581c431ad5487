package process

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/hosts"
	"github.com/racelab/racelab/internal/model/trace"
)

// Stream is one of those that a process starts with. The zero Stream is none.
type Stream uint8

const (
	Stdin Stream = 1 + iota
	Stdout
	Stderr
)

// Lead is where one of a process's descriptors 0 to 2 leads. The zero Lead is closed.
type Lead struct {
	Stream Stream
	Held   int // or else a descriptor, real or simulated, that the engine holds for it
}

// streams is what a process has done to its standard streams. The real ones never change.
type streams struct {
	moved  [3]*Lead // nil while it leads where it first did
	closed []*os.File
}

// Lead returns where the descriptor 0, 1 or 2 leads. p may be nil.
func (p *Process) Lead(fd int) Lead {
	if p == nil || p.streams.moved[fd] == nil {
		return Lead{Stream: Stdin + Stream(fd)}
	}
	return *p.streams.moved[fd]
}

// SetLead changes that.
func (p *Process) SetLead(fd int, to Lead) { p.streams.moved[fd] = &to }

// DuplicateOf returns the stream that a descriptor above 2 stands for, if any. The caller is inside Enter.
func DuplicateOf(fd uintptr) Stream {
	ps, _ := look()
	defer rt.Leave()
	if ps == nil || ps.files.open[fd] == nil {
		return 0
	}
	return ps.files.open[fd].stream
}

func nameOf(life *sched.Life) string {
	if life == nil {
		return hosts.Test
	}
	return life.Node.Name
}

// Print puts what a node prints in the trace. It reports whether that is the only place for it.
func Print(stream Stream, text []byte) bool {
	w := sched.Current()
	life := w.Running().Life()
	if life == nil || stream == Stdin {
		return false
	}
	if w.Observed() {
		rt.Enter()
		label := life.Node.Name + " stdout: "
		if stream == Stderr {
			label = life.Node.Name + " stderr: "
		}
		for line := range strings.Lines(string(text)) {
			w.Log(trace.OpLog, label+strings.TrimRight(line, "\r\n"))
		}
		rt.Leave()
	}
	return life.Node.Standalone
}

// Output may write for a File of a standard stream. All processes share that File and its
// lock, so a write that does not reach the real stream goes round it.
func (osHooks) Output(fd int, text []byte) (n int, done bool, err error) {
	if runtime.GOOS != "linux" {
		return len(text), Print(Stdin+Stream(fd), text), nil
	}
	_, p := look()
	isFirst := p.Lead(fd).Stream == Stdin+Stream(fd)
	rt.Leave()
	if life := sched.Current().Running().Life(); isFirst && (life == nil || !life.Node.Standalone) {
		return 0, false, nil
	}
	if n, err = writeStream(fd, text); errors.Is(err, syscall.EPIPE) {
		send(sched.Current().Running().Life(), syscall.SIGPIPE, terminate)
	}
	return n, true, err
}

// CloseStream closes a File of a standard stream for the caller's process alone.
func (h osHooks) CloseStream(f *os.File, fd int) error {
	if h.IsClosed(f) {
		return os.ErrClosed
	}
	_, p := enter()
	p.streams.closed = append(p.streams.closed, f)
	rt.Leave()
	return closeStream(fd)
}

// IsClosed reports whether the caller's process has done that.
func (osHooks) IsClosed(f *os.File) bool {
	_, p := look()
	defer rt.Leave()
	return p != nil && slices.Contains(p.streams.closed, f)
}
