package processes

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

func check(t *testing.T, body func(*sim.T)) {
	t.Helper()
	sim.Check(t, body, sim.Runs(30), sim.Base(1), sim.NoShrink())
}

func failure(t *testing.T, body func(*sim.T)) *sim.Failure {
	t.Helper()
	f := sim.Explore(t, body, sim.Runs(100), sim.Base(1), sim.NoShrink()).Failure
	require.NotNil(t, f)
	return f
}

// on runs f on a node of its own, to the end.
func on(t *sim.T, name string, f func()) {
	require.Zero(t, t.Start(name, sim.Program{Main: f}).Wait())
}

func TestExitCodes(t *testing.T) {
	check(t, func(t *sim.T) {
		for i, c := range []struct {
			code int
			main func()
		}{
			{0, func() { go time.Sleep(time.Hour) }},
			{0, func() { os.Exit(0) }},
			{1, func() { log.Fatal("no") }},
			{2, func() { _ = flag.NewFlagSet("", flag.ExitOnError).Parse([]string{"-unknown"}) }},
			{7, func() {
				defer t.Error("a deferred call ran")
				go os.Exit(7)
				select {}
			}},
		} {
			n := t.Start(fmt.Sprint("n", i), sim.Program{Main: c.main})
			assert.Equal(t, c.code, n.Wait())
			assert.False(t, n.Up())
			n.Restart()
			assert.Equal(t, c.code, n.Wait())
		}

		n := t.Node("plain", func() {})
		t.Settle()
		assert.True(t, n.Up())
		go n.Crash()
		assert.Equal(t, 137, n.Wait())
	})
}

func TestExitOnAPlainNodeFailsTheRun(t *testing.T) {
	f := failure(t, func(t *sim.T) {
		t.Node("db", func() { os.Exit(3) })
		t.Settle()
	})
	assert.Contains(t, f.Message, "os.Exit(3)")
}

func TestExitClosesConnections(t *testing.T) {
	check(t, func(t *sim.T) {
		t.Start("server", sim.Program{Main: func() {
			l, err := net.Listen("tcp", ":80")
			require.NoError(t, err)
			c, err := l.Accept()
			require.NoError(t, err)
			_, _ = io.WriteString(c, "last words")
		}})
		t.Settle()
		c, err := net.Dial("tcp", "server:80")
		require.NoError(t, err)
		got, err := io.ReadAll(c)
		require.NoError(t, err)
		assert.Equal(t, "last words", string(got))
	})
}

func TestOutputIsInTheTrace(t *testing.T) {
	f := failure(t, func(t *sim.T) {
		t.Start("db", sim.Program{Main: func() {
			fmt.Print("one\ntwo\n")
			log.Fatal("three")
		}}).Wait()
		t.Fail()
	})
	assert.Regexp(t, `(?s)db stdout: one.*db stdout: two.*db stderr: 2000/01/01 00:00:00 three.*db exits with code 1`, f.Report)
}

func TestEachProcessHasItsOwn(outer *testing.T) {
	const key = "PROCESS_TEST_COLOUR"
	outer.Setenv(key, "outside")
	args, base := os.Args, outer.TempDir()
	start, err := os.Getwd()
	require.NoError(outer, err)
	for _, name := range []string{"a", "b"} {
		require.NoError(outer, os.Mkdir(filepath.Join(base, name), 0o700))
		require.NoError(outer, os.WriteFile(filepath.Join(base, name, "who"), []byte(name), 0o600))
	}
	check(outer, func(t *sim.T) {
		require.Equal(t, "outside", os.Getenv(key))
		require.FileExists(t, "doc.go")
		pids := make(chan int, 8)
		pids <- os.Getpid()
		early := t.Node("early", func() {
			time.Sleep(time.Second)
			assert.Equal(t, "outside", os.Getenv(key))
			assert.Equal(t, []string{"early"}, os.Args)
			assert.FileExists(t, "doc.go")
			os.Args = []string{"changed"}
			os.Clearenv()
			assert.Empty(t, os.Environ())
		})
		require.NoError(t, os.Setenv(key, "body"))
		require.NoError(t, os.Chdir(base))
		var last *sim.Node
		for _, name := range []string{"a", "b"} {
			last = t.Start(name, sim.Program{Args: []string{"-id", name}, Env: []string{"ID=" + name}, Dir: name, Main: func() {
				assert.Equal(t, "body", os.Getenv(key))
				require.NoError(t, os.Setenv(key, name))
				time.Sleep(2 * time.Second)
				who, err := os.ReadFile("who")
				require.NoError(t, err)
				assert.Equal(t, []string{name, name, name}, []string{string(who), os.Getenv("ID"), os.Getenv(key)})
				assert.Equal(t, []string{name, "-id", name}, os.Args)
				pids <- os.Getpid()
			}})
		}
		last.Wait()
		last.Restart()
		last.Wait()
		assert.True(t, early.Up())
		assert.Equal(t, "body", os.Getenv(key))
		assert.Equal(t, args, os.Args)
		seen := map[int]bool{}
		for range 4 {
			seen[<-pids] = true
		}
		assert.Len(t, seen, 4)
		os.Args = nil
	})
	assert.Equal(outer, "outside", os.Getenv(key))
	assert.Equal(outer, args, os.Args)
	now, err := os.Getwd()
	require.NoError(outer, err)
	assert.Equal(outer, start, now)
}

// The same calls must say the same in a node's directory as in the real process's.
func TestRelativeNames(t *testing.T) {
	story := func() (said []string) {
		say := func(v ...any) { said = append(said, fmt.Sprint(v...)) }
		say(os.MkdirAll("x/y", 0o700), os.Mkdir("x", 0o700), os.WriteFile("x/f", []byte("hello"), 0o600))
		say(os.Rename("x/f", "x/g"), os.Rename("x/f", "x/h"), os.Link("x/g", "hard"), os.Symlink("g", "x/soft"))
		say(os.Readlink("x/soft"))
		say(os.Truncate("x/soft", 2), os.Chmod("hard", 0o400), os.Chtimes("none", time.Time{}, time.Time{}))
		say(os.ReadFile("hard"))
		say(os.Stat("none"))
		say(os.ReadDir("x"))
		say(filepath.Glob("x/*"))
		here, err := os.Open(".")
		say(here.Name(), err, os.Chdir("hard"), os.Chdir("none"), os.Chdir("x/y"))
		say(os.ReadFile("../g"))
		full, err := filepath.Abs("z")
		say(filepath.Base(filepath.Dir(full)), err, here.Chdir(), here.Close())
		root, err := os.OpenRoot("x")
		say(root.Name(), err, root.Remove("soft"), root.Close())
		say(os.Remove("x"), os.RemoveAll("x"), os.Remove("hard"))
		say(os.ReadDir("."))
		return said
	}
	var want []string
	t.Run("real", func(t *testing.T) {
		t.Chdir(t.TempDir())
		want = story()
	})
	check(t, func(t *sim.T) {
		t.Start("n", sim.Program{Dir: t.TempDir(), Main: func() { assert.Equal(t, want, story()) }}).Wait()
	})
}

func TestAfterFuncBelongsToItsProcess(t *testing.T) {
	check(t, func(t *sim.T) {
		ctx, cancel := context.WithCancel(t.Context())
		ran := make(chan string, 4)
		register := func() {
			context.AfterFunc(ctx, func() {
				time.Sleep(time.Second)
				host, _ := os.Hostname()
				ran <- host
			})
		}
		register()
		crashed, paused := t.Node("crashed", register), t.Node("paused", register)
		t.Settle()
		crashed.Crash()
		paused.Pause()
		on(t, "canceller", cancel)
		time.Sleep(time.Minute)
		require.Len(t, ran, 1)
		assert.Equal(t, "test", <-ran)
		paused.Resume()
		assert.Equal(t, "paused", <-ran)
	})
}

func TestWorkThatMainLeavesBehindMayBeLost(t *testing.T) {
	outcomes := map[bool]bool{}
	check(t, func(t *sim.T) {
		var flushed atomic.Bool
		on(t, "n", func() { go flushed.Store(true) })
		outcomes[flushed.Load()] = true
	})
	assert.Len(t, outcomes, 2)
}
