// Package programs is frozen: its file names and line numbers are in the hashes
// of the stored seed files. Do not edit it.
package programs

import (
	"fmt"
	"hash"
	"hash/fnv"
	"sync"
	"time"

	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
)

// Program is a simulation that fails.
type Program struct {
	run        func(*observer)
	Options    []sim.Option
	ownVerdict bool // run decides how it ends
}

// All holds the programs by name.
var All = map[string]Program{
	"channels":         {run: channels},
	"select":           {run: selects},
	"locks":            {run: locks},
	"atomics":          {run: atomics},
	"contexts":         {run: contexts},
	"memory":           {run: memory},
	"timer-ties":       {run: timerTies},
	"zero-timers":      {run: zeroTimers},
	"tickers":          {run: tickers},
	"stalls":           {run: stalls, Options: []sim.Option{clock.Stalls(3 * time.Second)}},
	"spins":            {run: spins},
	"context-spin":     {run: contextSpin},
	"long-turns":       {run: longTurns},
	"busy":             {run: busy, Options: []sim.Option{sim.MaxSteps(40_000)}},
	"maps":             {run: mapOrders},
	"sync-map":         {run: syncMap},
	"pools":            {run: pools},
	"random":           {run: random},
	"draws":            {run: draws},
	"faults":           {run: faults},
	"panic-in":         {run: panicIn, Options: []sim.Option{sim.PanicIn("programs.fragile")}},
	"nodes":            {run: nodes},
	"clocks":           {run: clocks},
	"files":            {run: files},
	"pipes":            {run: pipes},
	"library":          {run: library},
	"tcp":              {run: tcp},
	"udp":              {run: udp},
	"unix":             {run: unixSockets},
	"partitions":       {run: partitions},
	"chaos":            {run: chaos},
	"http":             {run: httpCalls},
	"invariant":        {run: invariant, ownVerdict: true},
	"deadlock":         {run: deadlock, ownVerdict: true},
	"leak":             {run: leak, ownVerdict: true},
	"livelock":         {run: livelock, ownVerdict: true, Options: []sim.Option{sim.MaxSteps(3000)}},
	"panic":            {run: closeTwice, ownVerdict: true},
	"warm-up":          {run: warmUp, ownVerdict: true},
	"prelude":          {run: prelude, ownVerdict: true},
	"prelude-schedule": {run: preludeSchedule, ownVerdict: true},
}

// Body returns the simulation. It may write in dir, and salt is the first value that it sees.
func (p Program) Body(dir, salt string) func(*sim.T) {
	return func(t *sim.T) {
		o := &observer{T: t, dir: dir, digest: fnv.New64a()}
		o.see(salt)
		p.run(o)
		if !p.ownVerdict {
			o.fail()
		}
	}
}

// An observer digests what a program sees, with the order and the time.
type observer struct {
	*sim.T
	dir    string
	digest hash.Hash64
}

func (o *observer) see(values ...any) { fmt.Fprintln(o.digest, time.Now().UnixNano(), values) }

// seal puts the digest in the trace hash, which covers the clock but no text.
func (o *observer) seal() uint64 {
	sum := o.digest.Sum64()
	time.Sleep(time.Duration(1 + sum>>34))
	return sum
}

func (o *observer) fail() { o.Fatalf("saw %016x", o.seal()) }

// must panics, so that a broken program does not pass for one that has run to its end.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func together(n int, f func(i int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { f(i) })
	}
	wg.Wait()
}
