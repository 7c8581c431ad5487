package driver

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/stretchr/testify/suite"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

// adders is a suite whose one test loses an update if there are two of them.
type adders struct {
	suite.Suite
	n      int
	ticker *time.Ticker
}

func (s *adders) SetupTest()    { s.ticker = time.NewTicker(time.Hour) }
func (s *adders) TearDownTest() { s.ticker.Stop() }

func (s *adders) TestCount() {
	<-s.ticker.C
	s.T().TempDir()
	s.T().Log("counting")
	s.Require().EqualValues(s.n, count(s.n), "an update was lost")
}

// endings say whether a test that ends with each may pass, in a bubble and in sim.Test alike.
var endings = map[string]struct {
	passes bool
	end    func(*testing.T)
}{
	"runnable":  {true, func(*testing.T) { go count(2) }},
	"cancelled": {true, func(t *testing.T) { go func() { <-t.Context().Done() }() }},
	"timer":     {true, func(*testing.T) { time.AfterFunc(time.Second, func() { panic("the clock went on") }) }},
	"awaited": {true, func(t *testing.T) {
		go time.Sleep(time.Second)
		t.Cleanup(func() { time.Sleep(time.Second) })
	}},
	"asleep":   {false, func(*testing.T) { go time.Sleep(time.Nanosecond) }},
	"blocked":  {false, func(*testing.T) { go func() { <-make(chan int) }() }},
	"deadlock": {false, func(*testing.T) { <-make(chan int) }},
}

func init() {
	for name, c := range endings {
		scenarios["bubble "+name] = func(t *testing.T) { synctest.Test(t, c.end) }
		scenarios["Test "+name] = func(t *testing.T) { sim.Test(t, c.end) }
	}
	maps.Copy(scenarios, map[string]func(*testing.T){
		"suite": func(t *testing.T) { sim.Test(t, func(t *testing.T) { suite.Run(t, &adders{n: 2}) }, sim.NoShrink()) },
		"parallel": func(t *testing.T) {
			t.Cleanup(func() { fmt.Println("allocations:", testing.AllocsPerRun(1, func() {})) })
			sim.Test(t, func(t *testing.T) {
				var n atomic.Int32
				t.Cleanup(func() { require.EqualValues(t, 2, n.Load()) })
				for range 2 {
					t.Run("add", func(t *testing.T) {
						t.Parallel()
						seen := n.Load()
						require.True(t, n.CompareAndSwap(seen, seen+1), "they overlapped")
					})
				}
			})
		},
		"rare in workers": func(t *testing.T) {
			sim.Test(t, func(t *testing.T) {
				require.NoError(t, os.Mkdir(filepath.Join(t.TempDir(), "mark"), 0o777))
				require.NotEqual(t, 0, rand.IntN(300), "the rare input")
			}, sim.Workers(2), sim.Runs(100_000), sim.NoShrink())
		},
		"before the context ends": func(t *testing.T) {
			sim.Test(t, func(t *testing.T) {
				var returning atomic.Bool
				go func() {
					require.False(t, returning.Load() && t.Context().Err() == nil, "seen in between")
				}()
				returning.Store(true)
			})
		},
		"From the outer T": func(t *testing.T) { sim.Test(t, func(*testing.T) { sim.From(t) }) },
		"all filtered": func(t *testing.T) {
			sim.Test(t, func(t *testing.T) { sim.From(t).Rapid().Skip() })
		},
		"ordinary": func(t *testing.T) {
			t.Run("inner", func(t *testing.T) { t.Error("as ever") })
			t.Log("goes on")
		},
	})
}

func TestTestRunsASuite(t *testing.T) {
	privateTemp(t)
	sim.Test(t, func(t *testing.T) { suite.Run(t, &adders{n: 1}) }, sim.Runs(10))

	dir := t.TempDir()
	out := fail(t, dir, "suite")
	assert.Regexp(t, `standin_test.go:\d+: TestScenario/TestCount: .*an update was lost`, out)
	assert.Contains(t, out, "counting")
	saved, _ := filepath.Glob(filepath.Join(dir, "testdata", "seeds", "*.seed"))
	require.Len(t, saved, 1)
	out = fail(t, dir, "suite", "-sim.seed="+saved[0])
	assert.Contains(t, out, "an update was lost")
	assert.NotContains(t, out, "not an exact replay")
}

func TestTestInterleavesParallelSubtests(t *testing.T) {
	out := fail(t, t.TempDir(), "parallel", "-test.failfast")
	assert.Contains(t, out, "they overlapped")
	assert.Contains(t, out, "allocations: 0", "no subtest that was cut short still counts as running")
}

func TestTestMayBePreemptedAsItReturns(t *testing.T) {
	assert.Contains(t, fail(t, t.TempDir(), "before the context ends"), "seen in between")
}

func TestTestInWorkers(t *testing.T) {
	privateTemp(t)
	assert.Contains(t, fail(t, t.TempDir(), "rare in workers"), "the rare input")
}

func TestTestEndsAsABubbleDoes(t *testing.T) {
	for name, c := range endings {
		t.Run(name, func(t *testing.T) {
			if c.passes {
				synctest.Test(t, c.end)
				sim.Test(t, c.end, sim.Runs(50))
				return
			}
			assert.Contains(t, fail(t, t.TempDir(), "bubble "+name), "deadlock")
			assert.Regexp(t, "leak: |deadlock: ", fail(t, t.TempDir(), "Test "+name))
			if name != "deadlock" {
				sim.Test(t, c.end, sim.Runs(5), sim.AllowLeaks())
			}
		})
	}
}

func TestTestHasTheClockOfABubble(t *testing.T) {
	body := func(t *testing.T) {
		start := time.Now()
		require.True(t, start.Equal(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)), start)
		fired := false
		time.AfterFunc(time.Minute, func() { fired = true })
		time.Sleep(time.Minute)
		synctest.Wait()
		require.True(t, fired)
		require.Equal(t, time.Minute, time.Since(start))
	}
	synctest.Test(t, body)
	sim.Test(t, body, sim.Runs(50))
	sim.Test(t, func(t *testing.T) { synctest.Test(t, body) }, sim.Runs(50))
}

func TestTimeInABubbleTakesNoneOutside(t *testing.T) {
	body := func(t *testing.T) {
		began := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		synctest.Test(t, func(t *testing.T) {
			start, unwatched, ticker := time.Now(), time.After(90*time.Minute), time.NewTicker(25*time.Minute)
			defer ticker.Stop()
			time.Sleep(time.Hour)
			require.Equal(t, 25*time.Minute, (<-ticker.C).Sub(start))
			require.Equal(t, 75*time.Minute, (<-ticker.C).Sub(start))
			<-unwatched
			require.Equal(t, 90*time.Minute, time.Since(start))
		})
		require.NoError(t, ctx.Err())
		require.Less(t, time.Since(began), time.Minute)
	}
	body(t)
	sim.Test(t, body, sim.Runs(50))
}

// The reader ends when the other side's close arrives, a second after the body has ended.
func TestTestLetsConnectionsClose(t *testing.T) {
	sim.Test(t, func(t *testing.T) {
		network := simnet.New(sim.From(t), simnet.Latency(time.Second, time.Second))
		listener, err := network.Host("far").Listen("tcp", ":80")
		require.NoError(t, err)
		near, err := net.Dial("tcp", "far:80")
		require.NoError(t, err)
		far, err := listener.Accept()
		require.NoError(t, err)
		go func() { _, _ = io.ReadAll(far) }()
		require.NoError(t, near.Close())
	}, sim.Runs(10))
}

func TestTestIsSkippedOnlyIfEveryRunIs(t *testing.T) {
	for skips, body := range map[bool]func(*testing.T){
		true: func(t *testing.T) { t.Skip("needs a GPU") },
		false: func(t *testing.T) {
			t.Run("sub", func(t *testing.T) { t.SkipNow() })
			if count(2) == 2 {
				t.SkipNow()
			}
		},
	} {
		var inner *testing.T
		t.Run("", func(t *testing.T) {
			inner = t
			sim.Test(t, body, sim.Runs(200), sim.Base(1))
		})
		require.Equal(t, skips, inner.Skipped())
	}
	assert.Contains(t, fail(t, t.TempDir(), "all filtered"), "nothing was tested")
}

func TestFromSharesTheTest(t *testing.T) {
	sim.Test(t, func(t *testing.T) {
		t.Run("sub", func(t *testing.T) {
			require.Equal(t, t.Name(), sim.From(t).Name())
			require.Equal(t, t.ArtifactDir(), sim.From(t).ArtifactDir())
			require.Same(t, t.Context(), sim.From(t).Context())
		})
	}, sim.Runs(2))
	assert.Contains(t, fail(t, t.TempDir(), "From the outer T"), "sim.From needs")
}

func TestOrdinaryTestsAreLeftAlone(t *testing.T) {
	assert.Regexp(t, `(?s)--- FAIL: TestScenario/inner.*standin_test.go:\d+: as ever.*goes on`, fail(t, t.TempDir(), "ordinary"))
}
