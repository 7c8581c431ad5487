package driver

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/sim"
)

// A method that a Go release adds would be promoted from the embedded TB, and know nothing of the run.
func TestTDeclaresEveryMethodOfTB(t *testing.T) {
	for wanted := range reflect.TypeFor[testing.TB]().Methods() {
		if !wanted.IsExported() {
			continue
		}
		method, _ := reflect.TypeFor[*sim.T]().MethodByName(wanted.Name)
		function := runtime.FuncForPC(method.Func.Pointer())
		file, _ := function.FileLine(function.Entry())
		assert.True(t, strings.HasSuffix(file, ".go"), "%s is in %s", wanted.Name, file)
	}
}

// privateTemp gives the runs a folder for temporary directories, which they must leave empty.
func privateTemp(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("GOTMPDIR", dir)
	t.Cleanup(func() {
		left, err := os.ReadDir(dir)
		assert.NoError(t, err)
		assert.Empty(t, left)
	})
	return dir
}

// moveIn takes a directory and two variables, and checks that no earlier run has left its mark.
func moveIn(tb testing.TB) {
	tb.Helper()
	_, isSet := os.LookupEnv("GUEST_NEW")
	require.False(tb, isSet)
	require.Equal(tb, "before", os.Getenv("GUEST_OLD"))
	require.FileExists(tb, "tb_test.go")
	tb.Setenv("GUEST_NEW", "set")
	tb.Setenv("GUEST_OLD", "once")
	tb.Setenv("GUEST_OLD", "twice")
	dir := tb.TempDir()
	tb.Chdir(dir)
	require.NoError(tb, os.Mkdir("mark", 0o777))
	require.DirExists(tb, filepath.Join(dir, "mark"))
	require.NoDirExists(tb, filepath.Join(tb.TempDir(), "mark"))
	require.Equal(tb, "twice", os.Getenv("GUEST_OLD"))
	require.NoError(tb, os.Mkdir(filepath.Join(tb.ArtifactDir(), "mark"), 0o777))
	require.DirExists(tb, filepath.Join(tb.ArtifactDir(), "mark"))
}

func TestSurroundingsAreUndoneHoweverARunEnds(t *testing.T) {
	privateTemp(t)
	t.Setenv("GUEST_OLD", "before")
	for name, c := range map[string]struct {
		end  func(*sim.T)
		want sim.Kind
	}{
		"pass":      {func(*sim.T) {}, ""},
		"fatal":     {func(t *sim.T) { t.Fatal("stop") }, sim.Assertion},
		"elsewhere": {func(t *sim.T) { go t.Error("stop"); select {} }, sim.Assertion},
		"panic":     {func(*sim.T) { panic("stop") }, sim.Panic},
		"deadlock":  {func(t *sim.T) { t.Cleanup(func() { select {} }); select {} }, sim.Deadlock},
		"livelock": {func(*sim.T) {
			for {
				runtime.Gosched()
			}
		}, sim.Livelock},
	} {
		body := func(t *sim.T) {
			moveIn(t)
			c.end(t)
		}
		for _, body := range []func(*sim.T){body, func(t *sim.T) { t.Run("sub", body) }} {
			for range 2 {
				failure := sim.Replay(t, "1", body, sim.MaxSteps(1000)).Failure
				if c.want == "" {
					require.Nil(t, failure, name)
					continue
				}
				require.NotNil(t, failure, name)
				require.Equal(t, c.want, failure.Kind, failure.Report)
				require.NotContains(t, failure.Report, "Should be", name)
			}
			require.Equal(t, "before", os.Getenv("GUEST_OLD"), name)
			require.FileExists(t, "tb_test.go", name)
		}
	}
	sim.Test(t, func(t *testing.T) { moveIn(t) }, sim.Runs(5))
}

// Another goroutine ends the run at each step of a subtest in turn, its cleanups included.
func TestSurroundingsAreUndoneWhereverARunIsCut(t *testing.T) {
	privateTemp(t)
	t.Setenv("GUEST_OLD", "before")
	var cut, whole int
	sim.Test(t, func(t *testing.T) {
		var done atomic.Bool
		go func() {
			if done.Load() {
				whole++
				return
			}
			cut++
			sim.From(t).SkipNow()
		}()
		t.Run("sub", func(t *testing.T) { moveIn(t) })
		done.Store(true)
		synctest.Wait()
	}, sim.Runs(300), sim.Base(1))
	require.Positive(t, cut)
	require.Positive(t, whole)
	require.Equal(t, "before", os.Getenv("GUEST_OLD"))
	require.FileExists(t, "tb_test.go")
}

func TestTempDirWhoseNameIsTakenChangesNoStep(t *testing.T) {
	parent := privateTemp(t)
	var dir string
	body := func(t *sim.T) {
		dir = t.TempDir()
		t.Run("real", func(t *sim.T) { t.TempDir() })
		count(2)
	}
	free := sim.Replay(t, "7", body)
	first := dir
	sim.Replay(t, "7", body)
	require.Equal(t, first, dir, "a seed gives the same path")

	others := filepath.Join(first, "another process's")
	require.NoError(t, os.MkdirAll(others, 0o777))
	taken := sim.Replay(t, "7", body)
	require.Nil(t, taken.Failure)
	require.NotEqual(t, first, dir)
	require.Len(t, dir, len(first))
	require.Equal(t, free.Hash, taken.Hash)
	require.DirExists(t, others)
	require.Equal(t, parent, filepath.Dir(filepath.Dir(first)))
	require.NoError(t, os.RemoveAll(filepath.Dir(first)))
}

func TestTempDirOutlastsNodes(t *testing.T) {
	privateTemp(t)
	sim.Check(t, func(t *sim.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) })
		file := filepath.Join(t.TempDir(), "log")
		t.Node("writer", func() {
			for range time.Tick(20 * time.Second) {
				require.NoError(t, os.WriteFile(file, nil, 0o666))
			}
		})
	}, sim.Runs(5))
}

func TestOutputGoesToTheTraceInOrder(t *testing.T) {
	var logger *slog.Logger
	report := sim.Explore(t, func(t *sim.T) {
		logger = slog.New(slog.NewTextHandler(t.Output(), nil))
		logger.Info("first")
		_, _ = fmt.Fprint(t.Output(), "sec")
		_, _ = fmt.Fprint(t.Output(), "ond\nthird")
		t.Attr("fourth", "4")
		_, _ = fmt.Fprint(t.Output(), "fifth")
		t.FailNow()
	}).Failure.Report
	require.Regexp(t, `(?s)msg=first.*second\n.*third\n.*fourth = 4\n.*fifth\n`, report)
	require.Equal(t, 1, strings.Count(report, "msg=first"), report)
	logger.Info("after the run")
}

func TestBadArgumentsFailTheRun(t *testing.T) {
	for want, body := range map[string]func(*sim.T){
		`Setenv("")`:            func(t *sim.T) { t.Setenv("", "x") },
		"Chdir: chdir absent":   func(t *sim.T) { t.Chdir("absent") },
		"disallowed whitespace": func(t *sim.T) { t.Attr("a b", "c") },
	} {
		require.Contains(t, sim.Replay(t, "1", body).Failure.Report, want)
	}
}

func TestSubtestsOfT(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		var order []string
		draw := func(t *sim.T) { rapid.Int().Draw(t.Rapid(), "n") }
		draw(t)
		for range 2 {
			require.True(t, t.Run("a b", func(sub *sim.T) {
				draw(sub)
				sub.Cleanup(func() {
					require.Error(t, sub.Context().Err())
					require.NoError(t, t.Context().Err())
					require.True(t, sub.Skipped())
					order = append(order, sub.Name())
				})
				sub.Run("inner", func(t *sim.T) { order = append(order, t.Name()) })
				sub.Skip("only this one")
			}))
		}
		draw(t)
		require.False(t, t.Skipped())
		const name = "TestSubtestsOfT/a_b"
		require.Equal(t, []string{name + "/inner", name, name + "#01/inner", name + "#01"}, order)
	}, sim.Runs(20))

	failure := sim.Explore(t, func(t *sim.T) { t.Run("adders", lostUpdate) }, sim.Base(1)).Failure
	require.Contains(t, failure.Report, "TestSubtestsOfT/adders: ")
	require.Equal(t, 1, failure.Preemptions)
}

// Under -race, none of this may be reported.
func TestGoroutinesShareAT(t *testing.T) {
	privateTemp(t)
	use := func(tb testing.TB, run func()) {
		var wg sync.WaitGroup
		for i := range 2 {
			wg.Go(func() {
				tb.Log("goroutine", i)
				_, _ = fmt.Fprint(tb.Output(), "open line")
				tb.Attr("key", "value")
				tb.Cleanup(func() {})
				require.DirExists(tb, tb.TempDir())
				require.DirExists(tb, tb.ArtifactDir())
				require.NoError(tb, tb.Context().Err())
				require.False(tb, tb.Skipped() || tb.Failed())
				run()
			})
		}
		wg.Wait()
	}
	sim.Check(t, func(t *sim.T) { use(t, func() { t.Run("sub", func(t *sim.T) { t.Log("in") }) }) }, sim.Runs(20))
	sim.Test(t, func(t *testing.T) { use(t, func() { t.Run("sub", func(t *testing.T) { sim.From(t).Log("in") }) }) }, sim.Runs(20))
}
