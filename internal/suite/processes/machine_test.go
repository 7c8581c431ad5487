package processes

import (
	"fmt"
	"net"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

var garbage []byte

// repeats checks that a node reads the same in every run, while the real process changes.
func repeats(t *testing.T, read func(*sim.T) string) {
	readings := map[string]bool{}
	for _, percent := range []int{100, 400} {
		before := debug.SetGCPercent(percent)
		sim.Check(t, func(t *sim.T) {
			garbage = make([]byte, 1<<20)
			on(t, "n", func() { readings[read(t)] = true })
		}, sim.Runs(3), sim.WithoutFaults("few CPUs", "an early collection"))
		debug.SetGCPercent(before)
	}
	assert.Len(t, readings, 1)
}

func TestTheRuntimesStatisticsRepeat(t *testing.T) {
	repeats(t, func(t *sim.T) string {
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		collections := debug.GCStats{PauseQuantiles: make([]time.Duration, 5)}
		debug.ReadGCStats(&collections)
		assert.EqualValues(t, 1, collections.NumGC)
		assert.True(t, collections.LastGC.Equal(time.Now()))
		assert.Equal(t, 1, runtime.NumGoroutine())
		threads, _ := runtime.ThreadCreateProfile(nil)
		text := fmt.Sprint(memory, collections, threads, debug.SetGCPercent(7), debug.SetMemoryLimit(-1))
		assert.Equal(t, 7, debug.SetGCPercent(1))

		for _, d := range metrics.All() {
			sample := []metrics.Sample{{Name: d.Name}}
			metrics.Read(sample)
			require.Equal(t, d.Kind, sample[0].Value.Kind())
			switch v := sample[0].Value; d.Kind {
			case metrics.KindUint64:
				text += fmt.Sprint(v.Uint64())
			case metrics.KindFloat64:
				text += fmt.Sprint(v.Float64())
			default:
				text += fmt.Sprint(v.Float64Histogram().Counts)
			}
		}
		return text + string(debug.Stack())
	})
}

func TestEveryCollectionCountsForPools(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		var pool sync.Pool
		for range 10 {
			pool.Put(new(int))
			runtime.GC()
			runtime.GC()
			require.Nil(t, pool.Get())
		}
	}, sim.Runs(2))
}

func TestEachRunStartsInUTC(outer *testing.T) {
	machine, east := time.Local, time.FixedZone("east", 9*3600)
	time.Local = east
	defer func() { time.Local = machine }()
	check(outer, func(t *sim.T) {
		assert.Equal(t, "2000-01-01 00:00 UTC", time.Now().Format("2006-01-02 15:04 MST"))
		assert.Same(t, time.Local, time.Now().Location())
		time.Local = time.FixedZone("west", -3600)
		assert.Equal(t, 23, time.Now().Hour())
	})
	assert.Same(outer, east, time.Local)
}

func dump() string {
	buf := make([]byte, 1<<16)
	return string(buf[:runtime.Stack(buf, true)])
}

func waitFor(c chan int) { <-c }

func TestDumpsShowTheCallersProcess(t *testing.T) {
	check(t, func(t *sim.T) {
		t.Node("other", func() { waitFor(nil) })
		var (
			mu    sync.Mutex
			group sync.WaitGroup
		)
		c := make(chan int)
		l, err := net.Listen("tcp", ":80")
		require.NoError(t, err)
		mu.Lock()
		go waitFor(c)
		group.Go(func() { time.Sleep(time.Second) })
		go func() { mu.Lock(); defer mu.Unlock(); waitFor(c) }()
		go func() { _, _ = l.Accept() }()
		go group.Wait()
		t.Settle()

		text := dump()
		var heads []string
		for _, m := range regexp.MustCompile(`(?m)^goroutine (\d+) \[(.*)\]:\n(?:.*/)?(.*)\(`).FindAllStringSubmatch(text, -1) {
			heads = append(heads, strings.Join(m[1:], " "))
		}
		assert.Equal(t, []string{
			"1000000001 running processes.dump",
			"1000000003 chan receive processes.waitFor",
			"1000000004 sleep time.Sleep",
			"1000000005 sync.Mutex.Lock sync.runtime_SemacquireMutex",
			"1000000006 IO wait poll.runtime_pollWait",
			"1000000007 sync.WaitGroup.Wait sync.runtime_SemacquireWaitGroup",
		}, heads, text)
		assert.Regexp(t, `created by \S+TestDumpsShowTheCallersProcess.func1 in goroutine 1000000001\n\t\S+machine_test.go:\d+`, text)
		assert.NotRegexp(t, `internal/engine|internal/machine|racelab/sim|sim_|synctest`, text)
		assert.Equal(t, len(heads), runtime.NumGoroutine())

		var profile strings.Builder
		require.NoError(t, pprof.Lookup("goroutine").WriteTo(&profile, 1))
		assert.Regexp(t, `(?s)^goroutine profile: total 6\n.*waitFor`, profile.String())

		close(c)
		mu.Unlock()
		require.NoError(t, l.Close())
		time.Sleep(time.Minute)
		assert.Equal(t, 1, strings.Count(dump(), "]:\n"))
	})
}

func TestAGoroutineThatHasNotRunIsInTheDump(t *testing.T) {
	check(t, func(t *sim.T) {
		c := make(chan int)
		defer close(c)
		go waitFor(c)
		assert.Equal(t, 2, strings.Count(dump(), "]:\n"))
	})
}
