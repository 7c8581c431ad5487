package sched

import (
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
)

const watchdogTick = 100 * time.Millisecond

// watchdog notices a task that does not come back to the engine. It counts its
// own ticks rather than the time, so that a suspended process raises no alarm.
type watchdog struct {
	progress uint64 // written by the world without synchronisation, and only compared here
	inRun    bool
	limit    time.Duration
	alarm    atomic.Uint64 // the progress at which the world seemed stuck, plus one
	ticks    chan struct{}

	pcs       [stackDepth]uintptr
	depth     int
	computing bool
}

func (d *watchdog) enter() {
	d.progress++
	d.inRun = true
}

func (d *watchdog) leave() { d.inRun = false }

func (d *watchdog) alarmed() bool { return d.alarm.Load() == d.progress+1 }

func (d *watchdog) stack() []uintptr { return d.pcs[:d.depth] }

// await waits in real time, from inside the world, until done or for about limit.
func (d *watchdog) await(limit time.Duration, done func() bool) {
	for waited := time.Duration(0); d.ticks != nil && waited < limit && !done(); waited += watchdogTick {
		<-d.ticks
		d.progress++
	}
}

// Watch gives up on any task that goes for limit of real time without a
// scheduling point, until stop is called. A limit of 0 is none.
func Watch(limit time.Duration) (stop func()) {
	d := &world.watch
	quit, stopped := make(chan struct{}), make(chan struct{})
	d.limit, d.ticks = limit, make(chan struct{})
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(watchdogTick)
		defer ticker.Stop()
		var seen uint64
		var cpu time.Duration // when progress was last seen
		for still := time.Duration(0); ; still += watchdogTick {
			select {
			case <-quit:
				return
			case <-ticker.C:
			}
			select {
			case d.ticks <- struct{}{}:
			default:
			}
			if now := d.progress; now != seen || !d.inRun {
				seen, still, cpu = now, 0, cpuTime()
			}
			if limit > 0 && still >= limit && (still >= 4*limit || !starved(cpuTime()-cpu, limit)) {
				d.intervene(seen)
			}
		}
	}()
	return func() {
		close(quit)
		<-stopped
		d.ticks = nil
	}
}

// starved reports whether a process that used so much CPU time in so long was
// neither looping nor waiting, but computing on an overloaded machine.
func starved(used, limit time.Duration) bool { return used > limit/250 && used < limit/4 }

// intervene first asks a spinning task to give up by itself, and a tick later takes the token from it.
func (d *watchdog) intervene(progress uint64) {
	if d.alarm.Swap(progress+1) != progress+1 {
		return
	}
	if depth, computing := rt.Abandon(d.pcs[:]); depth > 0 {
		d.depth, d.computing = depth, computing
		d.progress++
		rt.ResumeRoot()
	}
}
