package sched

import (
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/faults"
	"github.com/racelab/racelab/internal/engine/globals"
	"github.com/racelab/racelab/internal/engine/must"
	"github.com/racelab/racelab/internal/engine/objects"
	"github.com/racelab/racelab/internal/engine/timers"
	"github.com/racelab/racelab/internal/engine/watchdog"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Config describes one run.
type Config struct {
	Body      func()
	Strategy  Strategy
	Observers []Observer
	Points    choice.Points
	Noise     uint64 // seeds map order, timer ties and random numbers

	MaxSteps   int           // 0 for the default
	MaxTime    time.Duration // 0 for no limit
	Stalls     time.Duration // in total, over the run
	Lifelike   bool          // the clock is; see package timers
	AllowLeaks bool
	Throws     []*faults.Throw
	NoFaults   []string // probe.Fault points that stay off
	Break      int      // stop in the debugger before this step
	Patient    bool     // before calling it a deadlock, wait a moment for a wake-up from outside
	Hasty      bool     // call a cycle of locks a deadlock soon, since a run that was not hasty has

	// InputError returns an error that the test has reported to its inputs, or "". It may be nil.
	InputError func() string

	// Races describes the races that the detector has reported since the last call. It may be nil.
	Races func() []*trace.Failure

	Globals     *globals.Image // nil unless each process is to have its own
	MayBeQuick  bool           // see globals.Image
	MayLast     bool           // no run follows, so this one may do what cannot be put back
	KeepGlobals bool           // and the body's variables stay as it leaves them

	// Classify recognises panics that discard the run or are failed assertions. It may be nil.
	Classify func(value any) (discard, assertion bool, message string)
}

var (
	// world is the process's only one. The runtime's hooks have no argument to pass it in.
	world World

	dog watchdog.Watchdog
)

// Current returns the world that the caller belongs to, or nil.
func Current() *World {
	if rt.Inside() {
		return &world
	}
	return nil
}

// Watch gives up on any task that goes for limit of real time without a
// scheduling point, until stop is called. A limit of 0 is none.
func Watch(limit time.Duration) (stop func()) { return dog.Start(limit) }

// CountConditions adds the last run to counts.
func CountConditions(counts trace.Conditions) { world.conditions.Count(counts) }

// CheckedInvariants adds the last run to checked: true for each invariant that
// completed a check, and false for each that only began some and is not there yet.
func CheckedInvariants(checked map[string]bool) { world.invariants.report(checked) }

// Run performs one run. Calls must not overlap, and the caller must not be
// locked to its thread.
func Run(cfg *Config) Result {
	w := &world
	w.reset(cfg)
	w.beginGlobals()
	dog.BeginRun()
	rt.NewRaces()
	rt.Begin(&w.tasks.Root.Task)
	w.log.Begin(cfg.Strategy, cfg.Observers, choices.NewView(&w.tasks, &w.gate, &w.log))
	w.nodes.BeginRun()

	w.startBody()
	w.loop()
	w.conclude()
	w.tearDown()
	w.rehearse()

	w.nodes.EndRun()
	result := w.judge.Result()
	result.Fidelity = w.endGlobals(result.Lasting != nil)
	rt.WatchMaps(false)
	rt.End()
	dog.EndRun()
	for _, d := range w.devices {
		d.EndRun()
	}
	w.review(&result)
	empty(&w.devices)
	w.cfg, w.pinned, w.collector = nil, nil, collector{} // for the real collector
	objects.EndRun()
	return result
}

func (w *World) reset(cfg *Config) {
	w.run = run{} // in place: filling in a literal and copying it costs twice as much
	w.cfg, w.shared = cfg, rt.Shared()
	seed, note := w.shared.Seed, w.shared.CrashNote
	*w.shared = rt.State{}
	w.shared.Seed, w.shared.CrashNote = seed, note
	w.shared.Hook, w.shared.Blocked, w.shared.Exited = hook, onBlocked, onExited

	w.tasks.Begin(cfg.Noise)
	w.gate.Begin(w.shared, cfg.MaxSteps, cfg.Points, cfg.Noise, len(cfg.Throws) > 0)
	w.Clock.Begin(w.shared, cfg.Noise, cfg.Stalls, cfg.Lifelike)
	w.conditions.BeginRun(cfg.NoFaults)
	w.locks.Scheduler = lockWaits{}
	w.body = body{cleanups: w.body.cleanups, firstCleanups: w.body.firstCleanups}
	w.waiters.filesTried = -1
	w.extras = rt.RaceEnabled || len(cfg.Observers)+len(cfg.Throws) > 0 || cfg.Stalls > 0 || cfg.Lifelike || cfg.Break > 0
	w.noteWhetherOrderMatters()
	rt.WatchMaps(w.gate.HasAccessPoints())
}

func (w *World) noteWhetherOrderMatters() {
	w.gate.SetOrderMatters(len(w.invariants.all) > 0 || w.cfg.Stalls > 0 || w.cfg.Lifelike)
}

// stepsAfterFailure bounds what a failed run's defers, and then each cleanup, may do.
const stepsAfterFailure = 20_000

// tearDown kills what is left, and runs the cleanups that a failure kept from running.
func (w *World) tearDown() {
	w.killAll()
	for w.body.hasCleanups() {
		w.resumeCleanups()
		w.runUntraced()
		w.killAll()
	}
	if rt.RaceEnabled {
		rt.ClaimRaces() // a failed run's cleanups may race with what was killed
	}
	w.Clock.End()
	w.invariants.retire()
	must.Hold(w.tasks.Live() == 0 && w.tasks.Next() == nil, "a task outlived its run")
	must.Hold(w.locks.Empty(), "a lock outlived its run")
}

// runUntraced schedules a failed run's cleanups, without asking the strategy.
func (w *World) runUntraced() {
	for w.grace = stepsAfterFailure; w.grace > 0 && w.tasks.Live() > 0; w.grace-- {
		switch {
		case w.tasks.Next() != nil:
			w.resume(w.tasks.Next())
		case w.body.phase == cleanedUp:
			return
		case !w.wakeSettler() && !w.advance(timers.Forever, trace.OpTime):
			return
		}
	}
}

func empty[T any](list *[]T) {
	clear(*list)
	*list = (*list)[:0]
}
