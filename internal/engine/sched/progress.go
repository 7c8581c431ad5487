package sched

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file tells spinning from working, so that no strategy can starve the
// goroutine or the timer that a loop waits for. docs/determinism.md gives the rules.
const (
	defaultMaxSteps = 2_000_000
	stepsPerTask    = 50 // added to the default for each goroutine, up to mostSteps
	mostSteps       = 20_000_000

	firstQuantum = 1 << 15 // steps in a row, while others could run; halves each time it is used up
	lastQuantum  = 1 << 6
	fairQuantum  = 16

	idleBeforeFair = 1 << 12
	idlePatience   = 100_000 // idle steps before time first moves for spinners
	shortPatience  = 256     // and from then on

	mostAccessPoints = 200_000 // per run; later accesses are not points
	accessesPerSpin  = 1 << 19
	readingsPerSpin  = 1 << 10
)

type progress struct {
	work           int // steps, apart from plain accesses
	limit          int
	limitGrows     bool
	slice          int // points since the running task got the token
	quantum        int
	busy           int // steps since all were last blocked
	idle           int // steps since anything but polling happened
	idleLimit      int
	busyLimit      int
	lastRest       int // the step at which all were last blocked
	lastSleep      int // and at which that ended with something other than a ticker
	rests          int
	lastCycleCheck int
	creep          int64

	accessPoints int // left
	accessRun    int // accesses since the last point, where the hook sees each
	hookAccesses bool

	chores      bool // the root has something to do before the next step
	rare        bool
	unpreempted bool
	straight    bool // and nothing else is wanted at a point
	spinning    bool
	spun        bool // the clock has moved for spinners since all were last blocked
	stallWanted uint64
}

func (w *World) resetProgress() {
	cfg := w.cfg
	w.progress = progress{limit: cfg.MaxSteps, quantum: firstQuantum}
	if cfg.MaxSteps == 0 {
		w.limit, w.limitGrows = defaultMaxSteps, true
	}
	w.idleLimit, w.busyLimit = min(idlePatience, w.limit/16+1), w.limit/4+1
	if cfg.Points.Has(choice.AccessPoints) && !rt.RaceEnabled { // the detector reports what those points would show
		w.accessPoints = mostAccessPoints
	}
	w.hookAccesses = w.accessPoints > 0 || len(cfg.Throws) > 0
	w.rare = rt.RaceEnabled || cfg.Record || len(cfg.Throws) > 0 || cfg.Stalls > 0
}

func (w *World) allowForTask() {
	if w.limitGrows && w.limit < mostSteps {
		w.limit += stepsPerTask
		w.busyLimit += stepsPerTask / 2
	}
	w.idle = 0
}

func (w *World) refillCountdowns() {
	w.shared.Countdown, w.shared.Readings, w.accessRun = accessesPerSpin, readingsPerSpin, 0
	if w.hookAccesses {
		w.shared.Countdown = 0
	}
}

// fair reports whether the world takes turns by itself, in place of the strategy:
// in the second half of the step budget, for a quarter of a long busy period,
// while everyone polls, and once the clock has had to move for spinners.
func (w *World) fair() bool {
	return w.spun || 2*w.work > w.limit || w.busy>>14&3 == 3 || w.idle > idleBeforeFair
}

// account books the point that t has reached, and reports whether t should yield.
func (w *World) account(t *Task, op trace.Op) (yield bool) {
	wrote := w.shared.Wrote
	w.shared.Wrote = false
	if op.Is(trace.Accesses) {
		if wrote {
			w.idle = 0
		}
		return t.poll.repeats(t, wrote || op == trace.OpWrite, 256)
	}
	w.book(t)
	if op.Is(trace.Polls) {
		yield = w.accountPoll(t, wrote)
	} else {
		w.bookWork(t)
	}
	if w.work >= w.limit {
		w.chores = true
	} else if w.busy > w.busyLimit {
		w.chores, w.spinning = true, true
	}
	return yield || w.slice >= fairQuantum && w.head != nil && w.turnIsUp()
}

func (w *World) book(t *Task) {
	t.poll.steps++
	t.Noise = t.seed + uint64(t.poll.steps)<<32
	w.refillCountdowns()
	w.work++
	w.busy++
	w.slice++
}

func (w *World) bookWork(t *Task) {
	w.idle, t.poll.since, t.poll.window = 0, 0, 0
	w.watch.progress++
}

func (w *World) accountPoll(t *Task, wrote bool) (yield bool) {
	if t.Op != trace.OpSpin {
		w.watch.progress++
	}
	if w.idle++; wrote || !t.Op.Is(trace.Idles) {
		w.idle = 0
	} else if w.idle > w.idleLimit+2*fairQuantum*len(w.runnable) {
		w.chores, w.spinning = true, true
	}
	return t.poll.repeats(t, wrote, 64) || t.Op == trace.OpYield || t.Op == trace.OpSpin
}

func (w *World) turnIsUp() bool {
	if w.fair() {
		return w.slice >= fairQuantum+int(w.hash>>60) // a fixed turn could always end inside the same lock
	}
	if w.slice < w.quantum {
		return false
	}
	w.quantum = max(w.quantum/2, lastQuantum)
	return true
}

// poll spots a task that keeps looking at one object without changing anything.
type poll struct {
	site        *Site
	addr        unsafe.Pointer // a pointer, so that no other object takes the address
	steps       uint32         // the task's points, apart from plain accesses
	seen, since uint16
	window      uint16
	spun        bool
}

func (p *poll) repeats(t *Task, changed bool, patience uint16) bool {
	if changed {
		p.since, p.window = 0, 0
		return false
	}
	if p.window != 0 && p.site == t.Site && uintptr(p.addr) == t.Addr {
		if p.seen, p.since = p.seen+1, 0; p.seen >= patience || p.spun && p.seen >= patience/8 {
			p.seen, p.spun = 0, true
			return true
		}
	} else if p.since++; p.since > p.window { // Brent's way to find a cycle of unknown length
		p.site, p.addr = t.Site, *(*unsafe.Pointer)(unsafe.Pointer(&t.Addr))
		p.seen, p.since, p.window = 0, 0, min(2*p.window+1, 255)
	}
	return false
}

// access is called for the plain access that ends the countdown.
func (w *World) access(t *Task, op trace.Op, addr uintptr, frame unsafe.Pointer) {
	site := siteOf(callerFrame(frame), plain)
	if w.hookAccesses {
		w.shared.Countdown = 0
		if w.accessRun++; w.accessRun <= accessesPerSpin {
			w.sharedAccess(t, op, site, addr, frame)
			return
		}
	}
	if site != nil { // else the next access in the user's code takes its place
		w.spin(t, site, w.idleLimit/32+1, frame)
	}
}

func (w *World) sharedAccess(t *Task, op trace.Op, site *Site, addr uintptr, frame unsafe.Pointer) {
	switch {
	case site == nil || addr < 1<<16 || t == w.checker.task: // a nil pointer's field is no object
	case w.accessPoints == 0:
		w.maybeThrow(t, op, site, frame)
	case w.live > 1 || len(w.cfg.Throws) > 0 || w.stallBudget > 0:
		w.accessPoints--
		w.hookAccesses = w.accessPoints > 0 || len(w.cfg.Throws) > 0
		chores := w.chores
		w.chores = false // invariants are not checked in the middle of a statement
		w.point(t, op, site, addr, frame)
		w.chores = w.chores || chores
	default:
		w.unseen++
	}
}

// spin is a point in a loop that has none of its own. It counts as many idle steps.
func (w *World) spin(t *Task, site *Site, weight int, frame unsafe.Pointer) {
	if w.watch.alarmed() && t != w.checker.task {
		w.failStuck(t, callers(), true)
	}
	w.idle += weight
	w.busy += weight
	w.point(t, trace.OpSpin, site, 0, frame)
}

// rested notes that every task is blocked.
func (w *World) rested() {
	w.busy, w.idle, w.creep, w.lastRest = 0, 0, 0, w.work
	w.shared.ReadClock, w.spun = false, false
	w.rests++
	w.watch.progress++
}

// passTimeForSpinners moves the clock although tasks could run, because they only spin.
func (w *World) passTimeForSpinners() {
	if w.busy > w.busyLimit {
		w.busyLimit = min(w.busyLimit, 16*shortPatience)
	} else {
		w.idleLimit = min(w.idleLimit, shortPatience)
	}
	w.spinning, w.spun, w.busy, w.idle = false, true, 0, 0
	switch {
	case w.wakeSettler():
	case w.shared.ReadClock: // a loop may be watching for a moment that no timer marks
		w.creep += w.creep/4 + 1000
		if until := rt.Time() + min(w.creep, 1<<55); !w.advance(until) {
			w.moveClock(until, trace.OpTime)
		}
		w.watch.progress++
	case w.advance(forever):
		w.watch.progress++
	}
	w.shared.ReadClock = false
}
