package plain

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

// gauge reads its peak and then raises it, in two steps.
type gauge struct{ peak atomic.Int64 }

func (g *gauge) observe(n int64) {
	if n > g.peak.Load() {
		g.peak.Store(n)
	}
}

func observeBoth() *gauge {
	g := new(gauge)
	var wg sync.WaitGroup
	wg.Go(func() { g.observe(1) })
	wg.Go(func() { g.observe(2) })
	wg.Wait()
	return g
}

func mustPeakAt(t *testing.T, g *gauge, want int64) {
	t.Helper()
	if got := g.peak.Load(); got != want {
		t.Fatalf("peak is %d, want %d", got, want)
	}
}

func TestFailFlaky(t *testing.T) {
	t.Log("observing")
	mustPeakAt(t, observeBoth(), 2)
}

func TestFailInSubtest(t *testing.T) {
	t.Setenv("PLAIN_SETTING", "on")
	t.Run("inner", func(t *testing.T) {
		if observeBoth().peak.Load() != 2 {
			panic("lost the peak")
		}
	})
}

func TestFailInBubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if observeBoth().peak.Load() != 2 {
			go func() { <-make(chan bool) }()
		}
	})
}

func TestFailAlways(t *testing.T) { t.Error("plainly broken") }

func TestFailPanic(t *testing.T) {
	var counts map[string]int
	counts["x"]++
}
