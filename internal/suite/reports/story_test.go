package reports

import (
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

func failure(t *testing.T, body func(*sim.T), opts ...sim.Option) *sim.Failure {
	t.Helper()
	f := sim.Explore(t, body, append(opts, sim.Base(1))...).Failure
	require.NotNil(t, f)
	return f
}

func lineCount(text string) int { return strings.Count(text, "\n") + 1 }

// busywork takes steps that have nothing to do with a failure.
func busywork(steps int) {
	var n atomic.Int64
	for range steps {
		n.Add(1)
	}
}

func TestACrashComesBeforeSplitWrites(t *testing.T) {
	f := failure(t, func(t *sim.T) {
		db := t.Node("db", func() {})
		t.Node("sink", func() {
			l, err := net.Listen("tcp", ":1")
			require.NoError(t, err)
			c, err := l.Accept()
			require.NoError(t, err)
			_, _ = io.Copy(io.Discard, c)
		})
		t.Settle()
		c, err := net.Dial("tcp", "sink:1")
		require.NoError(t, err)
		for i := range 400 {
			_, _ = c.Write([]byte("heartbeat"))
			time.Sleep(time.Millisecond)
			if i == 200 {
				db.Crash()
			}
		}
		t.Fail()
	}, sim.NoShrink())
	assert.Regexp(t, `faults: +\S+ms  crash db\n +\S+  .*write split, \d+ times`, f.Report)
	assert.LessOrEqual(t, lineCount(f.Report), 40)
}

func TestAForcedTurnShows(t *testing.T) {
	f := failure(t, func(t *sim.T) {
		var total atomic.Int64
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() {
				for range 20_000 {
					total.Store(total.Load() + 1)
				}
			})
		}
		wg.Wait()
		require.EqualValues(t, 40_000, total.Load())
	}, sim.ShrinkTime(time.Second))
	assert.Regexp(t, `atomic load total: \d+.*\n +-- (forced turn|preempted) --`, f.Report)
}

func TestCausesShowWithoutAPreemption(t *testing.T) {
	f := failure(t, func(t *sim.T) {
		results := make(chan int)
		go func() {
			busywork(100)
			close(results)
			busywork(100)
		}()
		t.Settle()
		_, ok := <-results
		require.True(t, ok)
	})
	require.Zero(t, f.Preemptions)
	assert.Regexp(t, `(?s)close results \[A\].*\.\.\. \d+ steps.*receive results \[A\]`, f.Report)
}

func TestALongRunKeepsItsLogsAndFaults(t *testing.T) {
	f := failure(t, func(t *sim.T) {
		db := t.Node("db", func() {})
		busywork(200_000)
		t.Log("half way")
		db.Crash()
		busywork(250_000)
		t.Fail()
	}, sim.NoShrink())
	assert.Contains(t, f.Report, "log: half way")
	assert.Contains(t, f.Report, "crash db")
}

func TestAFailedEventuallyListsWhoWaits(t *testing.T) {
	f := failure(t, func(t *sim.T) {
		t.Node("worker", func() {
			r, _ := io.Pipe()
			_, _ = r.Read(make([]byte, 1))
		})
		t.Eventually("done", time.Second, func() bool { return false })
	})
	assert.Regexp(t, `waiting: +worker.*story_test.go:\d+.*pipe.go:\d+`, f.Report)
}
