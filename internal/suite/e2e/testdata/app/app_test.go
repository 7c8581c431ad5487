package app

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"example.test/lib"

	"github.com/racelab/racelab/sim"
)

func inTwin() bool {
	path, _ := os.Executable()
	return strings.Contains(path, "racelab-twins")
}

func TestSimulated(t *testing.T) {
	sim.Check(t, func(*sim.T) { time.Sleep(time.Minute) }, sim.Runs(3))
	_, file, _, _ := runtime.Caller(0)
	fmt.Printf("edition=%s linked=%s tagged=%s file=%s\n", Edition(), linked, tagged, file)
}

func findsLostUpdate(t *testing.T, increment func(*Counter)) {
	report := sim.Explore(t, func(t *sim.T) {
		c := new(Counter)
		var wg sync.WaitGroup
		wg.Go(func() { increment(c) })
		wg.Go(func() { increment(c) })
		wg.Wait()
		if c.n != 2 {
			t.Errorf("lost an update")
		}
	}, sim.Runs(2000), sim.NoShrink())
	if report.Failure == nil {
		t.Fatal("no preemption inside the increment")
	}
}

func TestPointsInDependency(t *testing.T) {
	findsLostUpdate(t, func(c *Counter) { lib.Increment(&c.n) })
}

func TestPointsAtPlainMemory(t *testing.T) { findsLostUpdate(t, (*Counter).Increment) }

func TestOrdinaryMapOrder(t *testing.T) {
	for _, size := range []int{4, 100} {
		m := map[int]bool{}
		for i := range size {
			m[i] = true
		}
		firsts := map[int]bool{}
		for range 500 {
			for k := range m {
				firsts[k] = true
				break
			}
		}
		if len(firsts) < 2 {
			t.Errorf("a map of %d always starts at the same key", size)
		}
	}
}

// checkptr, which the compiler's -race implies, would stop this.
func TestOrdinaryUnsafe(t *testing.T) {
	small = make([]byte, 16)
	large = (*[1 << 20]byte)(unsafe.Pointer(&small[0]))
}

var (
	small []byte
	large *[1 << 20]byte
)

func TestOrdinaryHang(t *testing.T) {
	if os.Getenv("APP_HANG") != "" {
		time.Sleep(time.Hour)
	}
}

func BenchmarkWhere(b *testing.B) { fmt.Println("benchmark in twin:", inTwin()) }

func FuzzWhere(f *testing.F) {
	f.Add(0)
	f.Fuzz(func(t *testing.T, _ int) {
		if !inTwin() {
			t.Fatal("a fuzz worker is on the stock runtime")
		}
	})
}

func TestOrdinaryIntrinsic(t *testing.T) {
	if !lib.Same(1, 1) || lib.Same(1, 2) {
		t.Fatal("wrong comparison")
	}
}
