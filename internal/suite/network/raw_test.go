//go:build unix

package network

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

// rawStream reads and writes with system calls of its own, as gRPC does.
type rawStream struct{ syscall.RawConn }

func (r rawStream) Read(p []byte) (n int, err error) {
	outer := r.RawConn.Read(func(fd uintptr) bool {
		n, err = syscall.Read(int(fd), p)
		return err != syscall.EAGAIN
	})
	if err = errors.Join(outer, err); err == nil && n == 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

func (r rawStream) Write(p []byte) (written int, err error) {
	err = r.RawConn.Write(func(fd uintptr) bool {
		n, _ := syscall.Write(int(fd), p[written:])
		written += max(n, 0)
		return written == len(p)
	})
	return written, err
}

func raw(t *sim.T, conn *net.TCPConn) rawStream {
	rc, err := conn.SyscallConn()
	require.NoError(t, err)
	return rawStream{rc}
}

func TestRawSystemCalls(t *testing.T) {
	want := bytes.Repeat([]byte("0123456789"), 10_000)
	check(t, func(t *sim.T) {
		client, server := pair(t, simnet.New(t))
		go func() {
			_, err := raw(t, client).Write(want)
			require.NoError(t, err)
			require.NoError(t, client.Close())
		}()
		got, err := io.ReadAll(raw(t, server))
		require.NoError(t, err)
		require.True(t, bytes.Equal(want, got))
	}, sim.Runs(5), sim.NoAccessPoints())
}

func TestRawReadSeesReset(t *testing.T) {
	check(t, func(t *sim.T) {
		network := simnet.New(t)
		client, _ := pair(t, network)
		go network.Reset(simnet.TestHost, "server")
		_, err := raw(t, client).Read(make([]byte, 1))
		require.ErrorIs(t, err, syscall.ECONNRESET)
	})
}

func TestSocketOptionsThroughControl(t *testing.T) {
	check(t, func(t *sim.T) {
		serve(t, "server", echo)
		var asked string
		dialer := net.Dialer{Control: func(network, address string, c syscall.RawConn) (err error) {
			asked = network + " " + address
			return errors.Join(c.Control(func(fd uintptr) {
				err = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_KEEPALIVE, 1)
			}), err)
		}}
		conn, err := dialer.Dial("tcp", "server:80")
		require.NoError(t, err)
		require.Equal(t, "tcp4 10.0.0.2:80", asked)
		_, err = conn.(*net.TCPConn).File()
		require.ErrorIs(t, err, errors.ErrUnsupported)
	}, sim.Runs(2))
}

func TestUnixSocketsCarryDataAndRemoveTheirFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	check(t, func(t *sim.T) {
		ln, err := net.Listen("unix", path)
		require.NoError(t, err)
		go func() {
			conn, err := ln.Accept()
			require.NoError(t, err)
			echo(conn)
		}()
		conn, err := net.Dial("unix", path)
		require.NoError(t, err)
		ping(t, conn.(*net.UnixConn))
		require.NoError(t, errors.Join(conn.Close(), ln.Close()))
		_, err = net.Dial("unix", path)
		require.ErrorIs(t, err, os.ErrNotExist)
		_, err = net.ListenPacket("unixgram", path)
		require.ErrorIs(t, err, errors.ErrUnsupported)
	}, sim.Runs(5))
	require.NoFileExists(t, path)
}
