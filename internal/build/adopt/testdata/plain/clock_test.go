package plain

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// Each of these holds on a real machine, and none on an exact clock that starts in 2000.

func TestClockStartsOnAnOrdinaryDay(t *testing.T) {
	if now := time.Now(); now.Year() < 2020 || now.Day() == 1 || now.Hour() == 0 || now.Nanosecond() == 0 {
		t.Fatal(now)
	}
}

func TestClockRunsDuringWork(t *testing.T) {
	if first, second := time.Now(), time.Now(); !second.After(first) {
		t.Fatal("two readings are equal")
	}
	deadline := time.Now().Add(time.Millisecond)
	time.Sleep(time.Until(deadline))
	if late := time.Since(deadline); late < time.Microsecond || late > time.Millisecond {
		t.Fatal("the sleep was late by", late)
	}
}

func TestClockFiresTheOlderTimerFirst(t *testing.T) {
	older, newer := time.After(time.Second), time.After(time.Second)
	select {
	case <-newer:
		t.Fatal("the newer won")
	case <-older:
	}
}

func TestClockPassesAFastTicker(t *testing.T) {
	tick, end := time.Tick(time.Nanosecond), time.After(10*time.Millisecond)
	for {
		select {
		case <-tick:
		case <-end:
			return
		}
	}
}

func TestClockPassesABusyLoop(t *testing.T) {
	var stop atomic.Bool
	var turns atomic.Int64
	time.AfterFunc(time.Millisecond, func() { stop.Store(true) })
	for !stop.Load() {
		turns.Add(1)
	}
}

func TestClockCountsACollection(t *testing.T) {
	for began := time.Now(); time.Since(began) < 2*time.Millisecond; {
		runtime.GC()
	}
}

func TestClockIsExactInABubble(t *testing.T) {
	time.Sleep(time.Second)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Second)
		if now := time.Now(); !now.Equal(time.Date(2000, 1, 1, 0, 0, 1, 0, time.UTC)) {
			t.Fatal(now)
		}
	})
	TestClockRunsDuringWork(t)
}
