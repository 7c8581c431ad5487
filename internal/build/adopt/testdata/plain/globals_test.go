package plain

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	questions, answers = make(chan int), make(chan int)
	fired              atomic.Bool
)

func init() {
	go echo()
	time.AfterFunc(time.Hour, func() { fired.Store(true) })
}

func echo() {
	for n := range questions {
		answers <- n
	}
}

func addEchoes(t *testing.T, add func(*atomic.Int32, int32)) {
	var total atomic.Int32
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			questions <- 1
			add(&total, int32(<-answers))
		})
	}
	wg.Wait()
	if total.Load() != 2 {
		t.Fatal("lost an update")
	}
}

func TestGlobalsSound(t *testing.T) {
	addEchoes(t, func(total *atomic.Int32, n int32) { total.Add(n) })
}

func TestGlobalsLossy(t *testing.T) {
	addEchoes(t, func(total *atomic.Int32, n int32) { total.Store(total.Load() + n) })
}

// TestGlobalsUnanswered can fail only in a run that lacks the timer of init.
func TestGlobalsUnanswered(t *testing.T) {
	var ready atomic.Bool
	go ready.Store(true)
	if ready.Load() {
		time.Sleep(2 * time.Hour)
		if !fired.Load() {
			t.Fatal("the timer did not fire")
		}
	}
}
