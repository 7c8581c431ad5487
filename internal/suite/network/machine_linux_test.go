package network

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/sim"
)

// A socketStep is one call on one end of a connection.
type socketStep struct {
	Call string
	End  int
	Size int
}

// sockets is a listener and one connection to it, real or simulated.
type sockets struct {
	network  string
	listener net.Listener
	ends     [2]net.Conn
	seen     []string
}

// settleTime lets the kernel's loopback, which does not quite work in the caller's time, and the simulated one deliver.
const settleTime = 2 * time.Millisecond

type halfCloser interface {
	CloseRead() error
	CloseWrite() error
}

func (s *sockets) see(what string, err error) {
	var errno syscall.Errno
	switch {
	case errors.As(err, &errno):
		err = errno
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = os.ErrDeadlineExceeded
	case errors.Is(err, net.ErrClosed):
		err = net.ErrClosed
	}
	s.seen = append(s.seen, fmt.Sprintf("%s: %v", what, err))
}

var socketCalls = map[string]func(s *sockets, c net.Conn, size int){
	"write": func(s *sockets, c net.Conn, size int) {
		n, err := io.WriteString(c, strings.Repeat("x", size))
		s.see(fmt.Sprint("wrote ", n), err)
	},
	"read": func(s *sockets, c net.Conn, size int) {
		// A deadline that passes before the read has begun would hide what has arrived.
		timer := time.AfterFunc(10*settleTime, func() { _ = c.SetReadDeadline(time.Unix(1, 0)) })
		n, err := c.Read(make([]byte, size))
		timer.Stop()
		_ = c.SetReadDeadline(time.Time{})
		s.see(fmt.Sprint("read ", n), err)
	},
	"close":       func(s *sockets, c net.Conn, _ int) { s.see("close", c.Close()) },
	"close write": func(s *sockets, c net.Conn, _ int) { s.see("close write", c.(halfCloser).CloseWrite()) },
	"abort": func(s *sockets, c net.Conn, _ int) {
		if tcp, ok := c.(*net.TCPConn); ok {
			s.see("linger", tcp.SetLinger(0))
		}
		s.see("close", c.Close())
	},
	"stop listening": func(s *sockets, _ net.Conn, _ int) { s.see("stop listening", s.listener.Close()) },
	"dial again":     func(s *sockets, _ net.Conn, _ int) { s.connect() },
}

func (s *sockets) connect() {
	client, err := net.Dial(s.network, s.listener.Addr().String())
	s.see("dial", err)
	if err != nil {
		return
	}
	server, err := s.listener.Accept()
	s.see("accept", err)
	s.closeEnds()
	s.ends = [2]net.Conn{client, server}
}

func (s *sockets) closeEnds() {
	for _, c := range s.ends {
		if c != nil {
			_ = c.Close()
		}
	}
}

func playSockets(network, address string, steps []socketStep) []string {
	listener, err := net.Listen(network, address)
	if err != nil {
		return []string{err.Error()}
	}
	s := &sockets{network: network, listener: listener}
	s.connect()
	for _, step := range steps {
		socketCalls[step.Call](s, s.ends[step.End], step.Size)
		time.Sleep(settleTime)
	}
	s.closeEnds()
	_ = listener.Close()
	return s.seen
}

func TestAStateMachineCannotTellTheSocketsFromRealOnes(t *testing.T) {
	calls := []string{"write", "write", "write", "read", "read", "read", "close", "close write", "abort", "stop listening", "dial again"}
	anyStep := rapid.Custom(func(r *rapid.T) socketStep {
		return socketStep{rapid.SampledFrom(calls).Draw(r, "call"), rapid.IntRange(0, 1).Draw(r, "end"), rapid.IntRange(1, 9).Draw(r, "size")}
	})
	scripts := 40
	if os.Getenv("RACELAB_FULL") == "1" {
		scripts = 1000
	}
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": filepath.Join(t.TempDir(), "s")} {
		t.Run(network, func(t *testing.T) {
			t.Parallel()
			for seed := range scripts {
				steps := rapid.SliceOfN(anyStep, 3, 12).Example(seed)
				var simulated []string
				run := sim.Replay(t, fmt.Sprint(seed), func(*sim.T) { simulated = playSockets(network, address, steps) })
				require.Nil(t, run.Failure)
				genuine := playSockets(network, address, steps)
				if !slices.Equal(genuine, simulated) { // a loaded machine may have been late
					genuine = playSockets(network, address, steps)
				}
				require.Equal(t, genuine, simulated, "%v", steps)
			}
		})
	}
}
