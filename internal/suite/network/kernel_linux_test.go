package network

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func connected(network, address string) (client, server net.Conn, closeAll func()) {
	ln := must(net.Listen(network, address))
	client, server = must(net.Dial(network, ln.Addr().String())), must(ln.Accept())
	return client, server, func() { _ = errors.Join(client.Close(), server.Close(), ln.Close()) }
}

func cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

func peek(c net.Conn) (text string) {
	_ = must(c.(syscall.Conn).SyscallConn()).Read(func(fd uintptr) bool {
		n, _, err := syscall.Recvfrom(int(fd), make([]byte, 4), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
		text = fmt.Sprint(n, err)
		return true
	})
	return text
}

// kernelCases are given a path at which there is nothing.
var kernelCases = map[string]func(path string) string{
	"a reset loses unsent bytes": func(string) string {
		c, s, closeAll := connected("tcp", "127.0.0.1:0")
		defer closeAll()
		_ = c.(*net.TCPConn).SetLinger(0)
		tooMuch, written, err := make([]byte, 32<<20), 0, error(os.ErrDeadlineExceeded)
		for written == 0 && errors.Is(err, os.ErrDeadlineExceeded) { // on a busy machine the deadline can pass before Write begins
			_ = c.SetWriteDeadline(time.Now().Add(50 * time.Millisecond))
			written, err = c.Write(tooMuch)
		}
		_ = c.Close()
		read, err := io.Copy(io.Discard, s)
		return fmt.Sprint(int(read) < written, cause(err))
	},
	"a peek takes nothing": func(string) string {
		c, s, closeAll := connected("tcp", "127.0.0.1:0")
		defer closeAll()
		idle := peek(c)
		must(io.WriteString(s, "abc"))
		must(c.Read(make([]byte, 1)))
		waiting := peek(c)
		_ = s.Close()
		return fmt.Sprint(idle, waiting, string(must(io.ReadAll(c))), peek(c))
	},
	"a Unix socket has a file": func(path string) string {
		ln := must(net.Listen("unix", path))
		mode, chmod := must(os.Stat(path)).Mode().Type(), os.Chmod(path, 0o600)
		_ = ln.Close()
		_, gone := os.Stat(path)
		_, dial := net.Dial("unix", path)
		return fmt.Sprint(mode, chmod, cause(gone), cause(dial))
	},
	"a stale Unix socket": func(path string) string {
		ln := must(net.Listen("unix", path))
		ln.(*net.UnixListener).SetUnlinkOnClose(false)
		_ = ln.Close()
		_, dial := net.Dial("unix", path)
		_, listen := net.Listen("unix", path)
		return fmt.Sprint(cause(dial), cause(listen), os.Remove(path), must(net.Listen("unix", path)).Close())
	},
	"a dialled connection holds its port": func(string) string {
		c, _, closeAll := connected("tcp", "127.0.0.1:0")
		defer closeAll()
		_, err := net.Listen("tcp", c.LocalAddr().String())
		return fmt.Sprint(cause(err))
	},
	"a wildcard listener names its peer as that does": func(string) string {
		ln := must(net.Listen("tcp", ":0"))
		c := must(net.Dial("tcp4", fmt.Sprint("127.0.0.1:", ln.Addr().(*net.TCPAddr).Port)))
		s := must(ln.Accept())
		defer func() { _ = errors.Join(c.Close(), s.Close(), ln.Close()) }()
		return fmt.Sprint(s.RemoteAddr().String() == c.LocalAddr().String(), s.LocalAddr().(*net.TCPAddr).IP, len(c.LocalAddr().(*net.TCPAddr).IP))
	},
	"a resolver's own Dial is used": func(string) string {
		var dialled atomic.Bool
		resolver := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
			dialled.Store(true)
			return nil, errors.New("no server")
		}}
		_, err := resolver.LookupHost(context.Background(), "service.test.")
		return fmt.Sprint(dialled.Load(), err != nil)
	},
}

func TestTheKernelAgrees(t *testing.T) {
	for name, steps := range kernelCases {
		path := filepath.Join(t.TempDir(), "s")
		t.Run(name, func(t *testing.T) {
			want := steps(path)
			check(t, func(t *sim.T) { require.Equal(t, want, steps(path)) }, sim.Runs(5))
		})
	}
}
