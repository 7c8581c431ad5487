package linear_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/linear"
)

// t stands for the argument of the test that an example would be part of.
var t *testing.T

func TestExamples(outer *testing.T) {
	outer.Setenv("SIM_RUNS", "200")
	for name, example := range map[string]func(){"Check": ExampleCheck, "Model": ExampleModel, "KV": ExampleKV, "History": ExampleHistory} {
		outer.Run(name, func(inner *testing.T) {
			t = inner
			example()
		})
	}
}

// A send or a receive may block, if it does so one call at a time too.
func ExampleCheck() {
	linear.Check(t, func() chan int { return make(chan int, 2) }, linear.Ops[chan int]{
		"Send":    func(c chan int, arg int) any { c <- arg; return nil },
		"Receive": func(c chan int, _ int) any { return <-c },
		"Len":     func(c chan int, _ int) any { return len(c) },
	})
}

func ExampleModel() {
	plain := linear.Model(func() *int { return new(int) }, linear.Ops[*int]{
		"Add": func(n *int, arg int) any { *n += arg; return *n },
	})
	linear.Check(t, func() *atomic.Int32 { return new(atomic.Int32) }, linear.Ops[*atomic.Int32]{
		"Add": func(n *atomic.Int32, arg int) any { return n.Add(int32(arg)) },
	}, plain)
}

func ExampleKV() {
	sim.Check(t, func(t *sim.T) {
		var store atomic.Value
		store.Store("")
		history := linear.NewKV(t)
		var clients sync.WaitGroup
		for client := range 3 {
			clients.Go(func() {
				value := fmt.Sprint("from ", client)
				_ = history.Put("leader", value, func() error { store.Store(value); return nil })
				_, _ = history.Get("leader", func() (string, error) { return store.Load().(string), nil })
			})
		}
		clients.Wait()
	}, sim.MustReach(linear.Overlap))
}

func ExampleHistory() {
	counter := linear.Service[int64, int64, int64]{
		Apply: func(total, add int64) (next, answer int64) { return total + add, total + add },
	}
	sim.Check(t, func(t *sim.T) {
		var total atomic.Int64
		history := linear.NewHistory(t, counter)
		var clients sync.WaitGroup
		for add := range int64(3) {
			clients.Go(func() { _, _ = history.Do(add, func() (int64, error) { return total.Add(add), nil }) })
		}
		clients.Wait()
	})
}
