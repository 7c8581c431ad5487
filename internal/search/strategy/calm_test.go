package strategy

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/racelab/racelab/internal/engine/record"

	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

func TestCalmRunsTryEveryOrderWithoutPreempting(t *testing.T) {
	if err := twin.Err(); err != nil {
		t.Fatal(err)
	}
	var order [3]int
	body := func() {
		var spun atomic.Bool
		arrivals := make(chan int)
		spin := func() {
			for !spun.Load() {
				runtime.Gosched()
			}
		}
		go spin()
		go spin()
		for i := range order {
			go func() { arrivals <- i }()
		}
		for i := range order {
			order[i] = <-arrivals
		}
		spun.Store(true)
	}
	s, r, orders := NewSeeded(), generator(1), map[[3]int]bool{}
	for range 200 {
		seed := seedBits(r.next()).withKind(kindPOS).withFocus(0).withAccesses(false).seed()
		s.Reset(seed)
		fast := sched.Run(&sched.Config{Body: body, Strategy: s})
		orders[order] = true
		recorded := sched.Run(&sched.Config{Body: body, Strategy: s, Observers: []sched.Observer{record.New()}})
		if recorded.Hash != fast.Hash || fast.Steps > 300 {
			t.Fatalf("seed %x: %d steps with hash %x, and %d with %x when recorded", seed, fast.Steps, fast.Hash, recorded.Steps, recorded.Hash)
		}
		for _, c := range recorded.Choices {
			if c.Kind == choice.Preempt {
				t.Fatalf("seed %x preempts at step %d", seed, c.Step)
			}
		}
	}
	if len(orders) != 6 {
		t.Errorf("saw %d orders of 6: %v", len(orders), orders)
	}
}
