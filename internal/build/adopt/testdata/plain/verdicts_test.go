package plain

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestVerdictSteadyWork(t *testing.T) {
	timeout, work := time.After(20*time.Second), make(chan int, 1)
	for i := range 1_200_000 {
		work <- i
		select {
		case <-work:
		case <-timeout:
			t.Fatal("the clock jumped")
		}
	}
}

// Nothing tells this from a spin, except that it ends.
func TestVerdictSteadyLocking(*testing.T) {
	var mu sync.Mutex
	for range 1_500_000 {
		mu.Lock()
		mu.Unlock()
	}
}

func TestVerdictEndlessWork(*testing.T) {
	for done := new(atomic.Int64); ; {
		done.Add(1)
	}
}

// A plain run of either of the next two would leave a file.

func TestVerdictAlwaysDeadlocks(t *testing.T) {
	notePlainRun()
	<-make(chan bool)
}

func TestVerdictAlwaysSpins(t *testing.T) {
	notePlainRun()
	for done := new(atomic.Bool); !done.Load(); {
	}
}

func isSimulated() bool { return os.Getenv("RACELAB_PLAIN") == "" }

func notePlainRun() {
	if !isSimulated() {
		_ = exec.Command("touch", "ran-plainly").Run() // only a subprocess reaches the real files
		runtime.Goexit()
	}
}

func TestVerdictOnlyInside(t *testing.T) {
	if isSimulated() {
		t.Fatal("something real is missing")
	}
}

func TestVerdictRaceBehindThat(t *testing.T) {
	var state atomic.Int32
	go func() {
		state.Store(1)
		state.Store(2)
	}()
	if isSimulated() && state.Load() == 1 {
		t.Fatal("saw the middle")
	}
	TestVerdictOnlyInside(t)
}

func Example() {
	panic("an example would reach the real network")
	// Output:
}

func TestVerdictCountsItsRuns(t *testing.T) {
	println("one more run")
}

func TestVerdictCoin(t *testing.T) {
	if isSimulated() && rand.IntN(3) == 0 {
		println("the coin is down")
		t.Fatal("it came up tails")
	}
}
