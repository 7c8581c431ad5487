// Package chaos strikes the links, nodes, clocks and disks of a run with faults that the seed chooses.
package chaos

import (
	"cmp"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/engine/events"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/hosts"
	"github.com/racelab/racelab/internal/machine/netsim"
	"github.com/racelab/racelab/internal/model/choice"
)

// Fault is a kind of trouble that Chaos causes.
type Fault uint8

const (
	Partitions Fault = iota
	Clogs
	Resets
	Losses
	Crashes
	Pauses
	ClockFaults
	PowerLosses
	Blackouts
	Slowdowns
	SlowDisks
	FailedLookups
	NumFaults
)

var faultNames = [NumFaults]string{
	"partition", "clog", "reset", "packet loss", "crash", "pause", "clock fault", disk.PowerLoss,
	"blackout", "slow goroutine", disk.Slow, "failed look-up",
}

func (f Fault) String() string { return faultNames[f] }

// stops reports whether the fault ends or freezes nodes.
func (f Fault) stops() bool { return f == Crashes || f == Pauses || f.cutsPower() }

func (f Fault) cutsPower() bool { return f == PowerLosses || f == Blackouts }

// Plan says what Chaos may do.
type Plan struct {
	Faults  [NumFaults]bool
	Chosen  bool          // the test named Faults, so one that cannot happen is a mistake
	Hosts   []string      // nil is every node
	Every   time.Duration // the length of a round; 0 is a twentieth of the whole
	MaxDown int           // nodes crashed or paused at once; 0 is a minority, but at least one
}

const (
	defaultRounds = 20
	maxRounds     = 100_000
	shapes        = 5   // the ways in which one kind of fault varies
	spans         = 4   // how long it may last
	moments       = 997 // when in its round it may strike; prime, so as not to keep step with tickers
)

// strike is one fault. A single choice holds all of it, so that shrinking can
// drop any fault and leave the others as they were.
type strike struct {
	fault  Fault
	a, b   *hosts.Host
	shape  uint64
	span   uint64
	moment uint64
}

// digits is an answer that holds several numbers.
type digits uint64

func (d *digits) next(base uint64) uint64 {
	digit := uint64(*d) % base
	*d /= digits(base)
	return digit
}

type chaos struct {
	w       *sched.World
	net     *netsim.Network
	plan    Plan
	targets []*hosts.Host
	test    *hosts.Host // nil unless faults may strike the test's own goroutines
	caller  *sched.Node
	start   time.Duration
	end     time.Duration
	maxDown int
	down    int
	paused  []*sched.Node // those among them that Chaos has paused
	rates   [NumFaults]rate
	drifted []*hosts.Host
	counts  [NumFaults]int
	repairs []*repair

	task    *sched.Task // in Run
	disks   *disk.Mounts
	outages []strike // are due, and wait for task: a power loss asks questions, which an event must not
	steps   stepStrikes
}

type repair struct {
	undo  func() // nil once done
	timer events.Event
}

// Run causes faults for d, undoes them, and returns how many of each there were.
func Run(n *netsim.Network, d time.Duration, plan Plan) [NumFaults]int {
	w := n.Enter()
	c := newChaos(w, n, d, plan)
	stopStriking, stopCreeping := c.strikeAtSteps(), w.Clock.Creep()
	alarm := &events.Event{Fire: func() { w.Wake(c.task) }}
	for w.Now() < c.end {
		next := min(w.Now()+c.plan.Every, c.end)
		c.round(next - w.Now())
		for w.Now() < next {
			w.Clock.After(next-w.Now(), alarm)
			w.Park("the end of Chaos")
			for _, s := range c.outages {
				c.strike(s)
			}
			c.outages = nil
		}
		w.Leave()
		n.Enter() // each round's choices get a position of their own
	}
	defer w.Leave()
	stopStriking()
	stopCreeping()
	for _, r := range c.repairs {
		c.carryOut(r)
	}
	return c.counts
}

func newChaos(w *sched.World, n *netsim.Network, d time.Duration, plan Plan) *chaos {
	if plan.Every == 0 {
		plan.Every = max(d/defaultRounds, 1)
	}
	if d < 0 || d/plan.Every > maxRounds {
		w.Misuse("simnet: Chaos cannot last %v in rounds of %v; it needs from 0 to %d rounds", d, plan.Every, maxRounds)
	}
	c := &chaos{w: w, net: n, plan: plan, caller: w.Running().Node, start: w.Now(), end: w.Now() + d, task: w.Running(), disks: disk.Of(w)}
	all := hosts.Of(w)
	c.targets = all.AllNamed(plan.Hosts)
	if plan.Hosts == nil {
		for _, node := range w.Nodes() {
			c.targets = append(c.targets, all.OfNode(node))
		}
	}
	if len(c.targets) == 0 {
		w.Misuse("simnet: Chaos has nothing to act on; start the nodes first, or name hosts with simnet.Among")
	}
	if test := all.Find(hosts.Test); plan.Hosts == nil || slices.Contains(c.targets, test) {
		c.test = test
	}
	c.maxDown = cmp.Or(plan.MaxDown, max((len(c.targets)-1)/2, 1))
	if len(c.disks.All()) == 0 { // nodes with no disk cannot be expected to outlive each other
		c.leaveOut("in a run with no disk; call simdisk.Mount first", Blackouts, SlowDisks)
	}
	if plan.MaxDown != 0 && plan.MaxDown < len(c.targets) {
		c.leaveOut("within MaxDown, since it stops every node; drop one of the two", Blackouts)
	}
	for fault := range NumFaults {
		if c.plan.Faults[fault] {
			w.ChaosFault(fault.String()) // so that a kind which never strikes is known
		}
	}
	c.drawRates()
	return c
}

// leaveOut is for kinds that cannot happen.
func (c *chaos) leaveOut(why string, faults ...Fault) {
	for _, fault := range faults {
		if c.plan.Chosen && c.plan.Faults[fault] {
			c.w.Misuse("simnet: Chaos cannot cause a %v %s", fault, why)
		}
		c.plan.Faults[fault] = false
	}
}

// round chooses the faults of the next stretch of time.
func (c *chaos) round(length time.Duration) {
	w := c.w
	targets := uint64(len(c.targets))
	for fault := range NumFaults {
		c.steps.spent[fault] = false
		if !c.plan.Faults[fault] || fault == Slowdowns { // at a moment, no goroutine is at work
			continue
		}
		odds := c.rates[fault].at(w.Now() + length).atMoments
		answer := w.Choose(choice.Fault, fault.String(), 1+targets*targets*shapes*spans*moments, max(odds, never))
		if answer == 0 {
			continue
		}
		c.steps.spent[fault] = true
		form, s := digits(answer-1), strike{fault: fault}
		s.a, s.b = c.targets[form.next(targets)], c.targets[form.next(targets)]
		s.shape, s.moment, s.span = form.next(shapes), form.next(moments), form.next(spans)
		if fault == FailedLookups && s.shape == shapes-1 && c.test != nil {
			s.a = c.test
		}
		w.Clock.After(length/moments*time.Duration(s.moment), &events.Event{Fire: func() { c.atMoment(s) }})
	}
}

func (c *chaos) atMoment(s strike) {
	if !s.fault.cutsPower() {
		c.strike(s)
		return
	}
	c.outages = append(c.outages, s)
	c.w.Wake(c.task)
}

func (c *chaos) strike(s strike) {
	w := c.w
	left := c.end - w.Now()
	if left <= 0 {
		return
	}
	every := c.plan.Every
	span := min([spans]time.Duration{every / 4, every, 4 * every, left}[s.span], left)
	switch {
	case s.fault == Blackouts:
		c.blackOut(span)
	case s.fault.stops():
		c.stopNode(s, span)
	default:
		if undo, struck := c.apply(s, span); struck {
			c.book(s.fault, span, undo)
		}
	}
}

// book counts a fault, and has it undone after span. undo may be nil.
func (c *chaos) book(fault Fault, span time.Duration, undo func()) {
	c.counts[fault]++
	if fault != PowerLosses { // the disks count those
		c.w.ChaosFault(fault.String()).Hits++
	}
	if undo != nil {
		r := &repair{undo: undo}
		r.timer.Fire = func() { c.carryOut(r) }
		c.repairs = append(c.repairs, r)
		c.w.Clock.After(span, &r.timer)
	}
}

func (c *chaos) carryOut(r *repair) {
	if undo := r.undo; undo != nil {
		r.undo = nil
		c.w.Clock.Cancel(&r.timer)
		undo()
	}
}
