package plain

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"
)

func TestSkipItself(t *testing.T) { t.Skip("needs a GPU") }

func TestSkipSubprocess(t *testing.T) {
	if err := exec.Command(os.Args[0], "-test.list=none").Run(); err != nil {
		t.Fatal(err)
	}
}

func TestSkipAllocs(t *testing.T) { testing.AllocsPerRun(1, func() {}) }

func TestSkipRealDate(t *testing.T) {
	if time.Now().Year() < 2020 {
		t.Fatal("the clock is wrong")
	}
}

var registered bool

func TestSkipOnlyOnce(t *testing.T) {
	if registered {
		t.Fatal("registered twice")
	}
	registered = true
	runtime.Gosched()
}

var rounds = 30_000

// TestSkipLong is long in its first run, and too long in the next.
func TestSkipLong(t *testing.T) {
	work, n := make(chan int, 1), rounds
	rounds *= 100
	for range n {
		work <- 0
		<-work
	}
}
