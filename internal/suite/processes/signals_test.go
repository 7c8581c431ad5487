//go:build unix

package processes

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

func TestSignals(t *testing.T) {
	const stillUp = -1
	listen := func(sigs ...os.Signal) chan os.Signal {
		c := make(chan os.Signal, 1)
		signal.Notify(c, sigs...)
		return c
	}
	for name, c := range map[string]struct {
		send syscall.Signal
		want int
		main func()
	}{
		"default":        {syscall.SIGTERM, 143, func() {}},
		"harmless":       {syscall.SIGUSR1, stillUp, func() {}},
		"quit":           {syscall.SIGQUIT, 2, func() {}},
		"handled":        {syscall.SIGTERM, 15, func() { os.Exit(int((<-listen(syscall.SIGTERM)).(syscall.Signal))) }},
		"all are wanted": {syscall.SIGHUP, 1, func() { os.Exit(int((<-listen()).(syscall.Signal))) }},
		"another wanted": {syscall.SIGINT, 130, func() { listen(syscall.SIGTERM) }},
		"stopped":        {syscall.SIGTERM, 143, func() { signal.Stop(listen(syscall.SIGTERM)) }},
		"reset":          {syscall.SIGTERM, 143, func() { listen(); signal.Reset(syscall.SIGTERM) }},
		"kill":           {syscall.SIGKILL, 137, func() { listen(); signal.Ignore() }},
		"ignored": {syscall.SIGHUP, stillUp, func() {
			c := listen()
			signal.Ignore(syscall.SIGHUP)
			if signal.Ignored(syscall.SIGHUP) && !signal.Ignored(syscall.SIGINT) {
				<-c
			}
			os.Exit(1)
		}},
		"context": {syscall.SIGINT, 0, func() {
			ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
			<-ctx.Done()
			stop()
			os.Exit(0)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			check(t, func(t *sim.T) {
				bystander := t.Node("bystander", func() { t.Errorf("the bystander got %v", <-listen()) })
				n := t.Start("n", sim.Program{Main: func() { c.main(); select {} }})
				t.Settle()
				n.Signal(c.send)
				t.Settle()
				assert.True(t, bystander.Up())
				require.Equal(t, c.want == stillUp, n.Up())
				if c.want != stillUp {
					assert.Equal(t, c.want, n.Wait())
				}
			})
		})
	}
}

func TestStopAndContinue(t *testing.T) {
	check(t, func(t *sim.T) {
		n := t.Start("n", sim.Program{Main: func() { time.Sleep(time.Second) }})
		n.Signal(syscall.SIGSTOP)
		time.Sleep(time.Minute)
		assert.True(t, n.Up())
		n.Signal(syscall.SIGCONT)
		assert.Zero(t, n.Wait())
	})
}

func TestSignalsWaitForAStoppedProcessAndMerge(t *testing.T) {
	for name, resume := range map[string]func(*sim.Node){"Resume": (*sim.Node).Resume, "SIGCONT": func(n *sim.Node) { n.Signal(syscall.SIGCONT) }} {
		for sig, want := range map[syscall.Signal]int{syscall.SIGUSR1: 1, syscall.SIGTERM: 143, syscall.SIGTSTP: 0, syscall.SIGKILL: 137} {
			check(t, func(t *sim.T) {
				n := t.Start("n", sim.Program{Main: func() {
					c := make(chan os.Signal, 10)
					signal.Notify(c, syscall.SIGUSR1)
					time.Sleep(time.Minute)
					os.Exit(256 + len(c)) // of which the parent sees eight bits
				}})
				t.Settle()
				for _, sig := range []os.Signal{syscall.SIGSTOP, sig, sig, sig} {
					n.Signal(sig)
				}
				assert.Equal(t, sig != syscall.SIGKILL, n.Up(), name, sig)
				resume(n)
				assert.Equal(t, want, n.Wait(), name, sig)
			})
		}
	}
}

func TestABrokenPipeSignalsWhoeverAsked(t *testing.T) {
	heard := func(t require.TestingT) (count int) {
		r, pipe, err := os.Pipe()
		require.NoError(t, errors.Join(err, r.Close()))
		l, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		conn, err := net.Dial("tcp", l.Addr().String())
		require.NoError(t, errors.Join(err, conn.(*net.TCPConn).CloseWrite(), l.Close()))
		for _, w := range []io.WriteCloser{pipe, conn} {
			c := make(chan os.Signal, 1)
			signal.Notify(c, syscall.SIGPIPE)
			for err = nil; !errors.Is(err, syscall.EPIPE); {
				_, err = w.Write([]byte("x"))
			}
			select {
			case <-c:
				count++
			case <-time.After(time.Minute):
			}
			signal.Stop(c)
			_, err = w.Write([]byte("x"))
			require.ErrorIs(t, err, syscall.EPIPE)
			require.NoError(t, w.Close())
		}
		return count
	}
	require.Equal(t, 2, heard(t), "for real")
	check(t, func(t *sim.T) { require.Equal(t, 2, heard(t)) })
}

func TestSignalsByPid(t *testing.T) {
	check(t, func(t *sim.T) {
		mine := make(chan os.Signal, 1)
		signal.Notify(mine, syscall.SIGUSR1, syscall.SIGUSR2)
		require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGUSR1))
		assert.Equal(t, syscall.SIGUSR1, <-mine)

		pid := make(chan int, 1)
		n := t.Node("n", func() {
			pid <- syscall.Getpid()
			assert.NoError(t, syscall.Kill(os.Getppid(), syscall.SIGUSR2))
		})
		assert.Equal(t, syscall.SIGUSR2, <-mine)
		p, err := os.FindProcess(<-pid)
		require.NoError(t, err)
		require.NoError(t, p.Signal(syscall.Signal(0)))
		require.NoError(t, p.Signal(os.Interrupt))
		assert.Equal(t, 130, n.Wait())
		assert.ErrorIs(t, p.Kill(), os.ErrProcessDone)
		assert.ErrorIs(t, syscall.Kill(p.Pid, 0), syscall.ESRCH)
	})
}

func TestASignalMayBeatItsHandler(t *testing.T) {
	codes := map[int]bool{}
	check(t, func(t *sim.T) {
		n := t.Start("n", sim.Program{Main: func() {
			c := make(chan os.Signal, 1)
			signal.Notify(c, syscall.SIGTERM)
			<-c
		}})
		n.Signal(syscall.SIGTERM)
		codes[n.Wait()] = true
	})
	assert.Equal(t, map[int]bool{0: true, 143: true}, codes)
}

func TestAFatalSignalToTheBodyFailsTheRun(t *testing.T) {
	f := failure(t, func(*sim.T) { _ = syscall.Kill(os.Getpid(), syscall.SIGHUP) })
	assert.Contains(t, f.Message, "did not handle it")
}
