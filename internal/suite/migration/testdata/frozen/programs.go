// Package frozen has a bug for each kind of choice, and its fixed twin. The stored
// seed files name its lines, so do not edit it.
package frozen

import (
	"fmt"
	"io"
	"log"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"pgregory.net/rapid"

	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simnet"
)

// Program is a simulation that fails in some runs, unless it is fixed.
type Program struct {
	Run     func(t *sim.T, fixed bool)
	Options []sim.Option
}

// All holds the programs by name.
var All = map[string]Program{
	"preempt":    {Run: lostUpdate},
	"unshrunk":   {Run: lateWindow, Options: []sim.Option{sim.NoShrink()}},
	"window":     {Run: lateWindow},
	"memory":     {Run: plainMemory},
	"race":       {Run: plainMemory},
	"select":     {Run: stopIgnored},
	"tie":        {Run: tiedTimers},
	"stall":      {Run: earlyTimeout, Options: []sim.Option{clock.Stalls(2 * time.Second)}},
	"fault":      {Run: oneRetry},
	"panic-in":   {Run: lockLeftHeld, Options: []sim.Option{sim.PanicIn("frozen.fragile")}},
	"chance":     {Run: duplicated},
	"value":      {Run: reordered},
	"chaos":      {Run: halfTransfer},
	"draws":      {Run: badInput},
	"map-order":  {Run: mapOrder},
	"two-causes": {Run: twoCauses},
	"first-run":  {Run: lazyInit},
	"warm-up":    {Run: warmCache},
	"prelude":    {Run: fillsUp},
}

func together(all ...func()) {
	var wg sync.WaitGroup
	for _, f := range all {
		wg.Go(f)
	}
	wg.Wait()
}

// losesUpdate takes one preemption, unless it is fixed.
func losesUpdate(fixed bool) bool {
	var n atomic.Int32
	add := func() {
		if fixed {
			n.Add(1)
		} else {
			n.Store(n.Load() + 1)
		}
	}
	together(add, add)
	return n.Load() != 2
}

func lostUpdate(t *sim.T, fixed bool) {
	if losesUpdate(fixed) {
		t.Fatal("an update was lost")
	}
}

// lateWindow needs both goroutines in one round of many. The first release had no point at a log.
func lateWindow(t *sim.T, fixed bool) {
	var a, b atomic.Int32
	logger := log.New(io.MultiWriter(), "", 0)
	together(func() {
		for i := range int32(12) {
			logger.Print(i)
			a.Store(i)
			if !fixed && i == 9 && b.Load() == 7 {
				t.Error("both were in the window")
			}
		}
	}, func() {
		for i := range int32(12) {
			logger.Print(i)
			b.Store(i)
		}
	})
}

func plainMemory(t *sim.T, fixed bool) {
	var mu sync.Mutex
	n := 0
	add := func() {
		if fixed {
			mu.Lock()
			defer mu.Unlock()
		}
		n++
	}
	together(add, add)
	if n != 2 {
		t.Fatal("an increment was lost")
	}
}

func stopIgnored(t *sim.T, fixed bool) {
	stop, work := make(chan int, 1), make(chan int, 1)
	stop <- 1
	work <- 1
	select {
	case <-work:
		if !fixed {
			t.Fatal("worked after the stop")
		}
	case <-stop:
	}
}

// tiedTimers needs a goroutine to run between two timers that are due together.
func tiedTimers(_ *sim.T, fixed bool) {
	done := make(chan int)
	sender := time.AfterFunc(time.Second, func() { done <- 1 })
	time.Sleep(time.Second)
	if stopped := sender.Stop(); !stopped || !fixed {
		<-done
	}
}

func earlyTimeout(_ *sim.T, fixed bool) {
	size := 0
	if fixed {
		size = 1
	}
	result := make(chan int, size)
	timeout := time.After(time.Second)
	go func() { result <- 1 }()
	select {
	case <-result:
	case <-timeout:
	}
}

func oneRetry(t *sim.T, fixed bool) {
	for record := range 5 {
		if probe.Fault("disk full") && probe.Fault("retry fails") && record == 3 && !fixed {
			t.Fatal("a record was dropped")
		}
	}
}

func fragile(n *atomic.Int32) { n.Add(1) }

func lockLeftHeld(_ *sim.T, fixed bool) {
	var mu sync.Mutex
	var n atomic.Int32
	update := func() {
		defer func() {
			if recover() != nil && fixed {
				mu.Unlock()
			}
		}()
		mu.Lock()
		fragile(&n)
		mu.Unlock()
	}
	together(update, update)
}

// received sends three datagrams, and returns what arrives.
func received(t *sim.T, opts ...simnet.Option) (all string) {
	server, _ := simnet.New(t, opts...).Host("server").ListenPacket("udp", ":53")
	conn, _ := net.Dial("udp", "server:53")
	for i := range 3 {
		fmt.Fprint(conn, i)
	}
	server.SetReadDeadline(time.Now().Add(time.Second))
	for buffer := make([]byte, 1); ; all += string(buffer) {
		if _, _, err := server.ReadFrom(buffer); err != nil {
			return all
		}
	}
}

func duplicated(t *sim.T, fixed bool) {
	if len(received(t, simnet.Duplication(0.1))) > 4 && !fixed {
		t.Fatal("too many were applied twice")
	}
}

func reordered(t *sim.T, fixed bool) {
	if received(t, simnet.Latency(time.Millisecond, 20*time.Millisecond)) == "210" && !fixed {
		t.Fatal("they arrived backwards")
	}
}

func halfTransfer(t *sim.T, fixed bool) {
	network := simnet.New(t)
	var open atomic.Bool
	t.Node("bank", func() {
		if open.Load() && !fixed {
			t.Error("restarted within a transfer")
		}
		for {
			open.Store(true)
			time.Sleep(50 * time.Millisecond)
			open.Store(false)
			time.Sleep(time.Second)
		}
	})
	network.Chaos(3*time.Second, simnet.Only(simnet.Crashes), simnet.Every(time.Second))
	time.Sleep(time.Second)
}

func badInput(t *sim.T, fixed bool) {
	if rapid.IntRange(0, 1000).Draw(t.Rapid(), "size")%100 == 77 && losesUpdate(fixed) {
		t.Fatal("that size lost an update")
	}
}

func mapOrder(t *sim.T, fixed bool) {
	order := ""
	for key := range map[string]int{"a": 1, "b": 2, "c": 3, "d": 4, "e": 5} {
		order += key
	}
	if order == "deabc" && !fixed {
		t.Fatal("relied on the order of a map")
	}
}

// twoCauses has a common failure, of the same kind as the rare one that is stored.
func twoCauses(t *sim.T, fixed bool) {
	lateWindow(t, fixed)
	if losesUpdate(fixed) {
		t.Fatal("the common failure")
	}
}

// runs is what the runs leave in the process.
var runs int

func lazyInit(t *sim.T, fixed bool) {
	log.New(io.MultiWriter(), "", 0).Print()
	if runs++; losesUpdate(fixed) && runs == 1 {
		t.Fatal("initialised twice")
	}
}

func warmCache(t *sim.T, fixed bool) {
	if runs++; losesUpdate(fixed) && runs > 1 {
		t.Fatal("the warm cache lost an update")
	}
}

// fillsUp fails in the run after the third that lost an update.
func fillsUp(t *sim.T, fixed bool) {
	if runs == 3 {
		runs++
		t.Fatal("the table is full")
	}
	if losesUpdate(fixed) {
		runs++
	}
}
