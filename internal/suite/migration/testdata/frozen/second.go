package frozen

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simdisk"
)

// The first release could not build these programs, or could not fail them.
func init() {
	All["power-loss"] = Program{Run: unsynced}
	All["fresh-globals"] = Program{Run: ownGlobals, Options: []sim.Option{sim.FreshGlobals(), sim.LifelikeClock()}}
	All["due"] = Program{Run: zeroTimer}
	All["library"] = Program{Run: halfCancelled}
}

func unsynced(t *sim.T, fixed bool) {
	disks := simdisk.Mount(t, "/data", simdisk.Ext4())
	var saved atomic.Bool
	db := t.Node("db", func() {
		if text, _ := os.ReadFile("/data/log"); saved.Load() && string(text) != "record" {
			t.Error("a saved record is gone")
		}
		f, _ := os.Create("/data/log")
		f.WriteString("record")
		if fixed {
			f.Sync()
			dir, _ := os.Open("/data")
			dir.Sync()
		}
		saved.Store(true)
	})
	t.Settle()
	disks.PowerLoss(db)
	db.Restart()
	t.Settle()
}

var started atomic.Int32

func ownGlobals(t *sim.T, fixed bool) {
	if started.Add(1) == 1 && losesUpdate(fixed) {
		t.Fatal("a new process lost an update")
	}
}

func zeroTimer(t *sim.T, fixed bool) {
	var ready atomic.Bool
	ready.Store(fixed)
	time.AfterFunc(0, func() {
		if !ready.Load() {
			t.Error("the timer fired too soon")
		}
	})
	ready.Store(true)
}

func halfCancelled(t *sim.T, fixed bool) {
	parent, cancel := context.WithCancel(context.Background())
	child, stop := context.WithCancel(parent)
	defer stop()
	go cancel()
	<-parent.Done()
	if fixed {
		<-child.Done()
	}
	if child.Err() == nil {
		t.Fatal("the child outlived its parent")
	}
}
