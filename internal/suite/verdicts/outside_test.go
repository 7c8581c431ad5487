package verdicts

import (
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

var sink int

//go:noinline
func spinOnRegister(n uint) uint {
	for n != 0 {
		n |= n << 1
	}
	return n
}

func recurse(depth int) int { return recurse(depth+1) + 1 } //nolint:staticcheck // endless on purpose

func TestGoroutinesThatNeverComeBack(t *testing.T) {
	t.Setenv("SIM_STUCK", "300ms")
	var heldOutside sync.Mutex
	heldOutside.Lock()
	defer heldOutside.Unlock()
	for name, c := range map[string]struct {
		kind sim.Kind
		want string
		body func(*sim.T)
	}{
		"loop on a register": {sim.Livelock, `(?s)without reaching a scheduling point.*spinOnRegister`, func(*sim.T) { sink = int(spinOnRegister(1)) }},
		"loop on plain memory": {sim.Livelock, `(?s)without reaching a scheduling point.*outside_test.go`, func(*sim.T) {
			done := new(bool)
			go func() { _ = *done }()
			for !*done { //nolint:staticcheck // endless on purpose
			}
		}},
		"lock held outside": {sim.Deadlock, `(?s)on the real world.*Mutex\).Lock`, func(*sim.T) {
			heldOutside.Lock()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := sim.Explore(t, c.body, sim.Base(1), sim.NoAccessPoints()).Failure
			require.NotNil(t, f)
			assert.Equal(t, c.kind, f.Kind)
			assert.Regexp(t, c.want, f.Report)
			assert.NotEmpty(t, f.Seed)
			sim.Check(t, func(*sim.T) { together(runtime.Gosched) }, sim.Runs(3))
		})
	}
}

func TestEndlessRecursion(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(4 << 20))
	f := sim.Explore(t, func(*sim.T) { together(func() { sink = recurse(0) }) }).Failure
	require.NotNil(t, f)
	assert.Equal(t, sim.Panic, f.Kind)
	assert.Regexp(t, `(?s)stack overflow.*recurse`, f.Report)
	assert.NotEmpty(t, f.Seed)
}

func answerRequests(requests chan chan int) {
	for reply := range requests {
		time.Sleep(time.Millisecond)
		reply <- 1
	}
}

func TestWokenFromOutside(t *testing.T) {
	requests := make(chan chan int, 100)
	defer close(requests)
	for range 4 {
		go answerRequests(requests)
	}
	f := sim.Explore(t, func(*sim.T) {
		reply := make(chan int, 1)
		requests <- reply
		<-reply
	}).Failure
	require.NotNil(t, f)
	assert.Equal(t, sim.Nondeterminism, f.Kind)
	assert.Regexp(t, `(?s)main was woken from outside.*answerRequests.*TestWokenFromOutside`, f.Report)
}

func TestUnseededInputIsNondeterminism(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs /dev/urandom")
	}
	f := sim.Explore(t, func(t *sim.T) {
		source, err := os.Open("/dev/urandom")
		require.NoError(t, err)
		defer func() { _ = source.Close() }()
		var noise [16]byte
		_, err = source.Read(noise[:])
		require.NoError(t, err)
		var n atomic.Int32
		for _, b := range noise {
			if b%2 == 0 {
				n.Add(1)
			} else {
				n.Store(0)
			}
		}
	}).Failure
	require.NotNil(t, f)
	assert.Equal(t, sim.Nondeterminism, f.Kind)
	assert.Regexp(t, `(?s)step \d+.*outside_test.go.*likely causes`, f.Message)
}

var runsSoFar int

func TestStateFromEarlierRuns(t *testing.T) {
	body := func(t *sim.T) {
		if runsSoFar++; runsSoFar%7 == 0 {
			new(atomic.Int32).Add(1)
		}
		assert.NotEqual(t, 40, runsSoFar)
	}
	runsSoFar = 0
	f := sim.Explore(t, body, sim.Base(1)).Failure
	require.NotNil(t, f)
	assert.Equal(t, sim.Assertion, f.Kind)
	assert.Contains(t, f.Report, "39 earlier runs")
	defer func() { _ = os.RemoveAll(filepath.Dir(f.Seed)) }()
	require.FileExists(t, f.Seed)

	again := sim.Replay(t, f.Seed, body).Failure
	require.NotNil(t, again)
	assert.Equal(t, f.Message, again.Message)
}

func TestReplacedFeatures(t *testing.T) {
	var finalized atomic.Bool
	sim.Check(t, func(t *sim.T) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
		runtime.SetFinalizer(new(int), func(*int) { finalized.Store(true) })
		together(runtime.GC, runtime.GC)
		assert.Equal(t, "4 4", strconv.Itoa(runtime.NumCPU())+" "+strconv.Itoa(runtime.GOMAXPROCS(0)))
	}, sim.Runs(5), sim.WithoutFaults("few CPUs"))
	assert.False(t, finalized.Load())
}
