package shrinking

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simnet"
)

// forgetfulCluster has nodes that greet each other all the time, and count the
// greetings in memory only. It fails if a count goes down, which takes one crash.
func forgetfulCluster(t *sim.T) {
	network := simnet.New(t)
	names := []string{"a", "b", "c"}
	for _, name := range names {
		var highest atomic.Int64
		t.Node(name, func() {
			var greetings atomic.Int64
			for _, peer := range names {
				go greet(peer)
			}
			l, err := net.Listen("tcp", ":1")
			require.NoError(t, err)
			t.Cleanup(func() { assert.LessOrEqual(t, highest.Load(), greetings.Load()+10) })
			for {
				c, err := l.Accept()
				require.NoError(t, err)
				go func() {
					for lines := bufio.NewScanner(c); lines.Scan(); greetings.Add(1) {
						highest.Add(1)
					}
				}()
			}
		})
	}
	time.Sleep(time.Second)
	network.Chaos(5 * time.Second)
}

func greet(peer string) {
	for ; ; time.Sleep(50 * time.Millisecond) {
		c, err := net.Dial("tcp", peer+":1")
		for ; err == nil; time.Sleep(50 * time.Millisecond) {
			_, err = fmt.Fprintln(c, "hello")
		}
	}
}

func TestAClusterShrinksToItsOneFault(t *testing.T) {
	for base := range uint64(3) {
		t.Run(fmt.Sprint("base ", base), func(t *testing.T) {
			shrunkBy := func(workers int) *sim.Failure {
				f := sim.Explore(t, forgetfulCluster, sim.Base(base), sim.Workers(workers), sim.ShrinkTime(time.Minute)).Failure
				require.NotNil(t, f)
				return f
			}
			f, inTwo := shrunkBy(1), shrunkBy(2)
			assert.Equal(t, []int{0, 1}, []int{f.Preemptions, f.Faults})
			assert.Less(t, len(f.ShrunkSeed), 10_000)
			assert.Regexp(t, `^(.*\n){0,9}.*(crash |loses power)`, f.Report)
			assert.Equal(t, f.Report, inTwo.Report, "other processes only save time")
		})
	}
}

func TestAHangIsCutWhereTheBodyStopped(t *testing.T) {
	f := sim.Explore(t, func(t *sim.T) {
		var mu sync.Mutex
		for range 2 {
			go func() {
				for range time.Tick(time.Millisecond) {
					mu.Lock()
					mu.Unlock() //nolint:staticcheck // contention is the point
				}
			}()
		}
		var ready atomic.Bool
		wake := make(chan bool, 1)
		var waiting atomic.Bool
		go func() {
			ready.Store(true)
			if waiting.Load() {
				wake <- true
			}
		}()
		if !ready.Load() {
			waiting.Store(true)
			<-wake
		}
	}, sim.Base(1), sim.AllowLeaks(), sim.MaxSteps(200_000)).Failure
	require.NotNil(t, f)
	assert.Equal(t, sim.Deadlock, f.Kind)
	assert.Equal(t, 1, f.Preemptions)
	assert.Less(t, len(f.ShrunkSeed), 10_000)
	assert.Contains(t, f.Report, "atomic load waiting: false")
	steps := f.Steps()
	assert.Less(t, steps[len(steps)-2].Number, 100, "the heartbeat after the hang is left out")
}

func TestALongRunSaysWhenItsFailureBecameCertain(t *testing.T) {
	body := func(t *sim.T) {
		var n atomic.Int64
		work := func() {
			for range 1500 {
				n.Add(1)
			}
		}
		work()
		time.Sleep(time.Second)
		lost := probe.Fault("the write is lost")
		time.Sleep(time.Second)
		work()
		assert.False(t, lost)
	}
	f := sim.Explore(t, body, sim.Base(1)).Failure
	require.NotNil(t, f)
	const story = `1s  the write is lost\n +[12]s  from here on, the failure came in every ending that was tried\n`
	assert.Regexp(t, story, f.Report)
	assert.Contains(t, f.ShrunkSeed, "certain-after 1504\n")
	assert.Regexp(t, story, sim.Replay(t, f.ShrunkSeed, body).Failure.Report)
	edited := strings.Replace(f.ShrunkSeed, "\nhash ", "\nhash f", 1)
	assert.NotContains(t, sim.Replay(t, edited, body).Failure.Report, "from here on", "that was of another run")
}

var warmUp sync.Once

func TestAFailureOfTheFirstRunIsShrunkInALaterOne(t *testing.T) {
	var firstFault int
	f := sim.Explore(t, func(t *sim.T) {
		warmUp.Do(func() { firstFault = 1 })
		failsAtOnce := firstFault == 1
		firstFault = 0
		for range 20 {
			probe.Fault("harmless")
		}
		if probe.Fault("rare") && probe.Fault("rarer") || failsAtOnce {
			t.Fatal("broken")
		}
	}, sim.Base(1), sim.Workers(1)).Failure
	require.NotNil(t, f)
	assert.NotContains(t, f.Report, "not shrunk")
	assert.Equal(t, 2, f.Faults)
}
