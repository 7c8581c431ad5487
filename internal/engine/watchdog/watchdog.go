// Package watchdog notices a goroutine that does not come back to the engine.
package watchdog

import (
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
)

const tick = 100 * time.Millisecond

// A process that used more than this share of the limit while its goroutine seemed
// to wait may be computing in C or in the kernel. It gets starvedPatience times as long.
const (
	waitingShare    = 250
	starvedPatience = 4
)

// Watchdog watches one world from a goroutine outside it. It counts its own
// ticks rather than the time, so that a suspended process raises no alarm.
type Watchdog struct {
	// The world writes these without synchronisation, which would slow each step.
	// A stale reading only delays an alarm, and the engine is never built with -race.
	progress uint64
	inRun    bool

	limit time.Duration
	alarm atomic.Uint64 // the progress at which the world seemed stuck, plus one
	ticks chan struct{} // nil unless it is watching

	// Of the goroutine that it last took the token from.
	pcs       [site.StackDepth]uintptr
	depth     int
	computing bool
}

// BeginRun starts the count.
func (d *Watchdog) BeginRun() {
	d.progress++
	d.inRun = true
}

// EndRun stops it.
func (d *Watchdog) EndRun() { d.inRun = false }

// Progress notes that the world is alive.
func (d *Watchdog) Progress() { d.progress++ }

// Alarmed reports whether the running goroutine should give up by itself.
func (d *Watchdog) Alarmed() bool { return d.alarm.Load() == d.progress+1 }

// Limit returns how long a goroutine may go without a scheduling point.
func (d *Watchdog) Limit() time.Duration { return d.limit }

// Abandoned returns the stack of the goroutine that it took the token from, and
// whether that was computing rather than waiting.
func (d *Watchdog) Abandoned() (site.Stack, bool) { return d.pcs[:d.depth], d.computing }

// Await waits in real time, from inside the world, until done or for about limit.
func (d *Watchdog) Await(limit time.Duration, done func() bool) {
	for waited := time.Duration(0); d.ticks != nil && waited < limit && !done(); waited += tick {
		<-d.ticks
		d.progress++
	}
}

// Start watches until stop is called. A limit of 0 is none.
func (d *Watchdog) Start(limit time.Duration) (stop func()) {
	quit, stopped := make(chan struct{}), make(chan struct{})
	d.limit = limit
	d.ticks = make(chan struct{})
	go func() {
		defer close(stopped)
		d.watch(quit)
	}()
	return func() {
		close(quit)
		<-stopped
		d.ticks = nil
	}
}

func (d *Watchdog) watch(quit <-chan struct{}) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var seen uint64
	var cpu time.Duration // when progress was last seen
	var l lull
	for {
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
			seen, l, cpu = now, lull{}, cpuTime()
			continue
		}
		l.length += tick
		l.used = cpuTime() - cpu
		if !rt.Computing() {
			l.waited += tick
		}
		if d.limit > 0 && l.stuck(d.limit) {
			d.intervene(seen)
		}
	}
}

// lull is a time without progress.
type lull struct {
	length time.Duration
	waited time.Duration // the part in which the goroutine was not running Go code
	used   time.Duration // the process's CPU time
}

// stuck holds a computing goroutine to CPU time, so that a throttled or loaded machine raises no alarm.
func (l lull) stuck(limit time.Duration) bool {
	switch {
	case l.used >= limit:
		return l.length >= limit
	case l.used > limit/waitingShare:
		return l.waited >= starvedPatience*limit
	}
	return l.waited >= limit
}

// intervene first asks a spinning task to give up by itself, and a tick later takes the token from it.
func (d *Watchdog) intervene(progress uint64) {
	if d.alarm.Swap(progress+1) != progress+1 {
		return
	}
	depth, computing := rt.Abandon(d.pcs[:])
	if depth > 0 {
		d.depth, d.computing = depth, computing
		d.progress++
		rt.ResumeRoot()
	}
}

// CPUTime returns how much the process has used.
func CPUTime() time.Duration { return cpuTime() }
