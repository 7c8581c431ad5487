// Package fairness tells spinning from working, so that no strategy can starve
// the goroutine or the timer that a loop waits for. docs/determinism.md
// describes the effects.
//
// What it decides is not recorded as a choice, so a change to a threshold alters runs.
package fairness

// The step limit.
const (
	defaultMaxSteps = 2_000_000
	stepsPerTask    = 50 // added to the default for each goroutine, up to mostSteps
	mostSteps       = 20_000_000
)

// Turns: how many points in a row a goroutine may take while others could run.
const (
	firstQuantum = 1 << 15 // halves each time that it is used up
	lastQuantum  = 1 << 6
	forcedTurn   = 16 // while the world takes turns by itself, plus up to 15
)

// When the world takes turns by itself.
const (
	idleBeforeForcing = 1 << 12 // steps of nothing but polling

	// A busy stretch is cut into periods of 1<<busyPeriodBits steps, and every
	// fourth is forced: enough to end any starvation, and leave most to the strategy.
	busyPeriodBits = 14

	// mostSwitches bounds what a strategy may ask for, since a recording keeps each.
	// Only a run well beyond the default limit comes to it.
	mostSwitches = 1 << 20
)

// When the clock moves although goroutines could run. The first time is late, since a
// wrong guess fires a timeout early; see spinners.go. A loop that has spun waits only so long.
const (
	laterIdleLimit = 256
	laterBusyLimit = 16 * laterIdleLimit

	// Under a low step limit, the clock must get to move well before the run ends.
	busyShareOfLimit = 4

	// For a loop that watches the clock, it creeps forward in strides that begin
	// at a microsecond and grow by a quarter, so that any deadline is soon passed.
	firstStride   = 1000
	longestStride = 1 << 55
)

// Meter measures one run. It counts work: steps other than plain accesses, and
// timers that fire.
type Meter struct {
	work       int
	limit      int  // the run ends when work reaches it
	limitGrows bool // the test set no limit of its own

	switches  int // that the strategy has asked for
	calmUntil int // see Calm

	turn    int // points since the running task got the token
	quantum int // the turn at which it must give way

	busy       int // work since all were last blocked, or the clock moved for spinners
	idle       int // steps since anything but polling happened
	progressed int // the work at that time; unlike idle, the clock's moves leave it alone
	busyLimit  int
	spun       bool  // the clock has moved for spinners since all were last blocked
	stride     int64 // of the creeping clock; 0 while spun is false

	spinners spinners

	history History
}

// History is what tells a deadlock beside timers from a livelock. Its times are counts of work.
type History struct {
	Rests     int // how often all were blocked
	LastRest  int
	LastSleep int // when something other than a ticker last fired
}

// NewMeter returns the Meter of a run with a step limit, or 0 for the default.
func NewMeter(maxSteps int) Meter {
	m := Meter{limit: maxSteps, quantum: firstQuantum}
	if maxSteps == 0 {
		m.limit, m.limitGrows = defaultMaxSteps, true
	}
	m.busyLimit = min(m.limit/busyShareOfLimit+1, mostPatience)
	m.spinners.patience = m.busyLimit
	return m
}

// Work returns the work done so far.
func (m *Meter) Work() int { return m.work }

// Limit returns the step limit, apart from the work that spinners were excused.
func (m *Meter) Limit() int { return m.limit - m.spinners.excused }

// Left returns how much more work the run may do.
func (m *Meter) Left() int { return m.limit - m.work }

// AtLimit reports whether the run must end.
func (m *Meter) AtLimit() bool { return m.work >= m.limit }

// History returns when the run rested and slept.
func (m *Meter) History() History { return m.history }

// AllowOnly lowers the limit to so much more work.
func (m *Meter) AllowOnly(work int) {
	m.limit = min(m.limit, m.work+work)
	m.limitGrows, m.calmUntil = false, 0
}

// AddTask notes a new goroutine.
func (m *Meter) AddTask() {
	if m.limitGrows && m.limit < mostSteps {
		m.limit += stepsPerTask
		m.addPatience(stepsPerTask / 2)
	}
	m.idle = 0
}

// Forcing reports whether the world takes turns by itself, in place of the
// strategy: once the clock has had to move for spinners, in the second half of
// the step limit, for a quarter of a long busy stretch, while everyone polls, and
// when the strategy has had its fill.
func (m *Meter) Forcing() bool {
	return m.spun || 2*m.work-m.spinners.excused > m.limit || m.busy>>busyPeriodBits&3 == 3 || m.idle > idleBeforeForcing || m.switches > mostSwitches
}

// Calm reports whether the next point can reach none of the meter's thresholds.
func (m *Meter) Calm() bool { return m.work < m.calmUntil }

// BeginCalm works out for how long that holds, up to so much work. A point or a resumption adds at most one to each count.
func (m *Meter) BeginCalm(most int) {
	const forcedFrom, cycle = 3 << busyPeriodBits, 4 << busyPeriodBits
	if m.calmUntil = 0; !m.spun && m.switches <= mostSwitches {
		toHalf := m.limit/2 + m.spinners.excused/2 - m.work
		m.calmUntil = m.work - 1 + min(toHalf, m.busyLimit-m.busy, forcedFrom-m.busy%cycle, idleBeforeForcing-m.idle, m.quantum-m.turn, m.Left(), most)
	}
}

// EndCalm has the next point looked at in full.
func (m *Meter) EndCalm() { m.calmUntil = 0 }

// Switched counts a switch that is not the default.
func (m *Meter) Switched() {
	if m.switches++; m.switches > mostSwitches {
		m.EndCalm()
	}
}

// BeginTurn notes that a task has got the token.
func (m *Meter) BeginTurn() { m.turn = 0 }

// Resumed counts the step in which a task starts or goes on.
func (m *Meter) Resumed() {
	m.work++
	m.busy++
}

// Point counts a scheduling point. Progressed or Idled follows.
func (m *Meter) Point() {
	m.work++
	m.busy++
	m.turn++
}

// FreePoint counts a point that is no work towards the running task's turn.
func (m *Meter) FreePoint() { m.turn++ }

// Progressed notes that something other than polling happened.
func (m *Meter) Progressed() { m.idle, m.progressed = 0, m.work }

// Working reports whether anything but polling has happened lately.
func (m *Meter) Working() bool { return m.work-m.progressed < laterIdleLimit }

// Stagnant reports whether the later half of the run was nothing but polling.
func (m *Meter) Stagnant() bool { return 2*m.progressed < m.work }

// Idled notes a poll.
func (m *Meter) Idled() { m.idle++ }

// Yielded follows that for a call of Gosched.
func (m *Meter) Yielded() {
	if m.idle > idleBeforeForcing {
		m.busy += yieldWeight - 1
	}
}

// TooBusy reports whether nobody has blocked for long. Spinning then says whether the clock should move.
func (m *Meter) TooBusy() bool { return m.busy > m.busyLimit }

// TurnMayBeUp is a cheap test to make before TurnIsUp.
func (m *Meter) TurnMayBeUp() bool { return m.turn >= forcedTurn }

// TurnIsUp reports whether the running task must give way to a runnable one.
// A forced turn's length varies with the trace's hash, since a fixed one could
// always end inside the same lock.
func (m *Meter) TurnIsUp(hash uint64) bool {
	if m.Forcing() {
		return m.turn >= forcedTurn+int(hash>>60)
	}
	if m.turn < m.quantum {
		return false
	}
	m.quantum = max(m.quantum/2, lastQuantum)
	return true
}

// Spun counts a stretch without points as so many idle steps.
func (m *Meter) Spun(weight int) {
	m.idle += weight
	m.busy += weight
}

// Fired counts a timer or an event.
func (m *Meter) Fired(ticker bool) {
	m.work++
	if !ticker {
		m.history.LastSleep = m.work
	}
}

// Rested notes that every task is blocked.
func (m *Meter) Rested() {
	m.busy, m.idle = 0, 0
	m.spun, m.stride = false, 0
	m.spinners.beginStretch(m.work)
	m.history.Rests++
	m.history.LastRest = m.work
}

// YieldToClock notes that the clock is about to move for spinners.
func (m *Meter) YieldToClock() {
	m.spinners.endStretch(m.work)
	m.busy, m.idle, m.busyLimit = 0, 0, 0
	m.spun, m.calmUntil = true, 0
}

// Stride returns how many nanoseconds the creeping clock moves next.
func (m *Meter) Stride() int64 {
	m.stride += m.stride/4 + firstStride
	return min(m.stride, longestStride)
}
