package sched

import (
	"cmp"
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/fairness"
	"github.com/racelab/racelab/internal/engine/faults"
	"github.com/racelab/racelab/internal/engine/globals"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/watchdog"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Config describes one run.
type Config struct {
	Body      func()
	Strategy  Strategy
	Observers []Observer
	Rules     choice.Rules // 0 for choice.CurrentRules
	Points    choice.Points
	Noise     uint64 // seeds map order, timer ties and random numbers

	MaxSteps   int           // 0 for the default
	MaxTime    time.Duration // 0 for no limit
	Stalls     time.Duration // in total, over the run
	Lifelike   bool          // the clock is; see lifelike.go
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

// Result is what one run did.
type Result struct {
	Hash    uint64
	Steps   int
	Elapsed time.Duration // virtual
	Failure *trace.Failure

	Discarded   bool
	HadChoice   bool           // at some point the run could have gone another way
	Stagnant    bool           // its later half was nothing but polling
	Limit       int            // on its work
	AtLimit     bool           // it ended there
	Spun        []trace.Site   `json:",omitempty"` // the loops that were taken to wait for the clock, in no order
	Misuse      string         // the test used the simulator wrongly
	Unavailable bool           // the Failure is that the run needed the real world
	Costly      bool           // the Failure takes seconds to show, so it is not worth shrinking
	Features    trace.Features // what the world replaced
	Fidelity    globals.Fidelity
	Lasting     *trace.Remark // what it did that cannot be put back; unless Config.MayLast, it ended just before
	Awaited     []uintptr     `json:"-"` // not nil in a deadlock that someone outside the world might end

	// An Observer may fill these in.
	Choices []choice.Choice
	Trace   *trace.Trace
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

// CountConditions adds the last run to counts: 1 for each probe that it reached, 0 for each that it missed.
func CountConditions(counts map[string]int) { world.Faults.conditions.Count(counts) }

// CheckedInvariants adds the last run to checked: true for each invariant that
// completed a check, and false for each that only began some and is not there yet.
func CheckedInvariants(checked map[string]bool) { world.Invariants.report(checked) }

// Run performs one run. Calls must not overlap, and the caller must not be
// locked to its thread.
func Run(cfg *Config) Result {
	w := &world
	w.reset(cfg)
	w.globals.begin(w)
	dog.BeginRun()
	rt.NewRaces()
	rt.Begin(&w.root.Task)
	for _, o := range w.observers {
		o.Begin(View{w})
	}
	cfg.Strategy.Begin(View{w})

	w.Nodes.variables.begin(w.rules)
	w.Body.start()
	w.loop()
	w.Verdict.conclude()
	w.tearDown()
	w.Nodes.variables.end()
	w.globals.end()

	rt.WatchMaps(false)
	rt.End()
	dog.EndRun()
	for _, d := range w.devices {
		d.EndRun()
	}
	empty(&w.devices)
	w.cfg, w.listener = nil, nil
	return w.Verdict.result
}

// reset zeroes the world. What it names is all that passes from one run to the
// next: empty tables and lists, kept so that a run need not allocate.
func (w *World) reset(cfg *Config) {
	tasks, queue, locks, devices := w.tasks, w.queue, w.locks, w.devices
	body, events, conditions := w.Body, w.Clock.events, w.Faults.conditions
	*w = World{} // in place: filling in a literal and copying it costs twice as much
	w.tasks, w.locks, w.devices = tasks[:0], locks, devices
	w.queue.runnable, w.queue.ids, w.queue.places = queue.runnable, queue.ids, queue.places
	w.Body.cleanups, w.Body.firstCleanups = body.cleanups, body.firstCleanups
	w.Clock.events, w.Faults.conditions = events, conditions
	w.begin(cfg)
}

// begin gives a zeroed world its settings.
func (w *World) begin(cfg *Config) {
	w.cfg = cfg
	w.rules = cmp.Or(cfg.Rules, choice.CurrentRules)
	w.observers = cfg.Observers
	w.observed = len(cfg.Observers) > 0
	w.extras = rt.RaceEnabled || w.observed || len(cfg.Throws) > 0 || cfg.Stalls > 0 || cfg.Lifelike
	w.meter = fairness.NewMeter(cfg.MaxSteps, w.rules)
	w.accesses = newAccessBudget(cfg)
	w.library = newLibraryPoints(w.rules, cfg.Points)
	rt.WatchMaps(w.rules >= choice.SecondRules && w.accesses.left > 0)
	w.locks.Scheduler = lockWaits{w}

	w.root.ID, w.root.Site, w.root.state = trace.World, site.Nowhere, running
	w.root.Noise = choice.Mix(cfg.Noise)
	w.running = &w.root

	w.Body.w, w.Clock.w, w.Faults.w, w.Invariants.w, w.Nodes.w, w.Verdict.w, w.Waiters.w = w, w, w, w, w, w, w
	w.Clock.stallBudget = int64(cfg.Stalls)
	w.Faults.conditions.BeginRun(cfg.NoFaults)
	w.Waiters.filesTried = -1

	w.shared = rt.Shared()
	seed, note := w.shared.Seed, w.shared.CrashNote
	*w.shared = rt.State{}
	w.shared.Seed, w.shared.CrashNote = seed, note
	w.shared.Hook, w.shared.Blocked = hook, onBlocked
	w.shared.Rules = uint8(w.rules)
	if cfg.Lifelike {
		w.Clock.beginLifelike()
	}
}

// stepsAfterFailure bounds what a failed run's defers, and then each cleanup, may do.
const stepsAfterFailure = 20_000

// tearDown kills what is left, and runs the cleanups that a failure kept from running.
func (w *World) tearDown() {
	w.killAll()
	for w.Body.hasCleanups() {
		w.Body.resumeCleanups()
		w.runUntraced()
		w.killAll()
	}
	if rt.RaceEnabled {
		rt.ClaimRaces() // a failed run's cleanups may race with what was killed
	}
	w.Clock.events.Clear()
	w.Invariants.retire()
	w.pinned, w.Nodes.all = nil, nil // for the collector
	assert(w.live == 0 && w.queue.head == nil, "a task outlived its run")
	assert(w.locks.Empty(), "a lock outlived its run")
}

// runUntraced schedules a failed run's cleanups, without asking the strategy.
func (w *World) runUntraced() {
	for w.grace = stepsAfterFailure; w.grace > 0 && w.live > 0; w.grace-- {
		switch {
		case w.queue.head != nil:
			w.resume(w.queue.head)
		case w.Body.phase == cleanedUp:
			return
		case !w.Waiters.wakeSettler() && !w.Clock.advance(forever, trace.OpTime):
			return
		}
	}
}

// assert ends the process, which prints the seed, if the engine has broken one of its own rules.
func assert(holds bool, broken string) {
	if !holds {
		panic("racelab: engine fault: " + broken)
	}
}

func empty[T any](list *[]T) {
	clear(*list)
	*list = (*list)[:0]
}
