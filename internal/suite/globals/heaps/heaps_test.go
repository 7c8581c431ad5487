package heaps

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/racelab/racelab/sim"
)

var global *heap

// Each process changes the global heap and a copy of its own alike, and the two must never differ.
func TestRandomHeaps(t *testing.T) {
	heaps := uint64(4)
	if os.Getenv("RACELAB_FULL") == "1" {
		heaps = 200
	}
	for seed := range heaps {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			cells := 20 + int(seed%3)*30
			if seed%2 == 1 {
				defer debug.SetGCPercent(debug.SetGCPercent(1))
			}
			global = newHeap(seed, cells)
			sim.Check(t, func(t *sim.T) {
				done := make(chan bool)
				process := func() {
					changeAlike(t, newHeap(seed, cells))
					done <- true
				}
				t.Node("a", process)
				b := t.Node("b", process)
				go process()
				for range 3 {
					<-done
				}
				b.Restart()
				<-done
			}, sim.FreshGlobals(), sim.Base(seed+1), sim.Runs(10), sim.NoAccessPoints(), sim.NoShrink())
			runtime.GC()
			if wrong := global.differences(newHeap(seed, cells)); wrong != nil {
				t.Errorf("after the runs, these cells are not as they were: %v", wrong)
			}
		})
	}
}

func changeAlike(t *sim.T, own *heap) {
	seed := rand.Uint64()
	one, same := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 1))
	for range 20 {
		i := global.change(one)
		own.change(same)
		time.Sleep(time.Duration(rand.IntN(3)))
		if rand.IntN(50) == 0 {
			runtime.GC()
		}
		if global.cells[i].sum() != own.cells[i].sum() {
			t.Errorf("cell %d, a %T, differs from its copy", i, own.cells[i])
		}
	}
	if wrong := global.differences(own); wrong != nil {
		t.Errorf("these cells differ from their copies: %v", wrong)
	}
}
