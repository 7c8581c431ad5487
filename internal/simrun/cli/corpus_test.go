package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// lock opens after so many right digits in a row. Its other test loses an update.
const lock = `package lock

import ("os"; "strconv"; "sync"; "sync/atomic"; "testing"; "pgregory.net/rapid"; "%[1]s/sim"; "%[1]s/sim/probe")

func TestLock(t *testing.T) {
	opensAt, _ := strconv.Atoi(os.Getenv("OPENS_AT"))
	sim.Check(t, func(t *sim.T) {
		right := 0
		for right < 14 && rapid.IntRange(0, 3).Draw(t.Rapid(), "digit") == 1+right%%3 { right++ }
		probe.Maximize("digits", int64(right))
		if opensAt > 0 && right >= opensAt { t.Fatal("opened") }
	})
}

func TestCount(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		var n atomic.Int32
		var wg sync.WaitGroup
		for range 2 { wg.Go(func() { n.Store(n.Load() + 1) }) }
		wg.Wait()
		if n.Load() != 2 { t.Fatal("lost") }
	})
}
`

func TestCorpusAndAim(t *testing.T) {
	enterModule(t)
	write(t, "lock/lock_test.go", fmt.Sprintf(lock, racelabModule))
	simrun(t, exitPassed, "build", "-o", "lock.test", "./lock")
	run := func(status int, args ...string) string {
		return simrun(t, status, append([]string{"run", "--binary=lock.test", "--workers=1", "--seeds", t.TempDir()}, args...)...)
	}
	search := func(status int, corpus string, args ...string) string {
		return run(status, append([]string{"--run=TestLock", "--corpus", corpus}, args...)...)
	}
	files := func(pattern string) []string {
		found, err := filepath.Glob(pattern)
		require.NoError(t, err)
		return found
	}

	t.Run("shards merge, and a short search goes on from them", func(t *testing.T) {
		search(exitPassed, "first", "--runs=40000", "--shard=0/2")
		search(exitPassed, "second", "--runs=40000", "--shard=1/2")
		require.NoError(t, os.CopyFS("first", os.DirFS("second")))
		require.Len(t, files("first/*/*.corpus"), 2)
		search(exitPassed, "first", "--runs=100")
		require.Len(t, files("first/*/*.corpus"), 1)

		t.Setenv("OPENS_AT", "14")
		search(exitPassed, "empty", "--runs=100")
		require.Contains(t, search(exitFailed, "first", "--runs=100"), "opened")
	})

	t.Run("a damaged file is set aside", func(t *testing.T) {
		path := files("second/*/*.corpus")[0]
		write(t, path, read(t, path)[:40])
		require.Contains(t, search(exitPassed, "second", "--runs=100"), "since it is damaged")
		require.FileExists(t, path+".old")
	})

	t.Run("a failure is matched with a log", func(t *testing.T) {
		line := 1 + strings.Count(lock[:strings.Index(lock, `"lost"`)], "\n")
		for offset, verdict := range map[int]string{0: "aim: TestCount has the failure", -3: "aim: no failure matches"} {
			write(t, "ci.log", fmt.Sprintf("--- FAIL: TestCount (0.00s)\r\n    lock_test.go:%d: lost\r\n", line+offset))
			require.Contains(t, run(exitFailed, "--run=TestCount", "--aim=ci.log"), verdict)
		}
	})
}
