package netsim

import (
	"slices"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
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
	NumFaults
)

var faultNames = [NumFaults]string{"partition", "clog", "reset", "packet loss", "crash", "pause", "clock fault"}

func (f Fault) String() string { return faultNames[f] }

// Plan says what Chaos may do.
type Plan struct {
	Faults  [NumFaults]bool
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
	a, b   *host
	shape  uint64
	span   uint64
	moment uint64
}

type chaos struct {
	net     *Network
	plan    Plan
	targets []*host
	caller  *sched.Node
	end     time.Duration
	down    int
	drifted []*host
	counts  [NumFaults]int
	repairs []*repair
}

type repair struct {
	undo  func() // nil once done
	timer sched.Event
}

// Chaos causes faults for d, undoes them, and returns how many of each there were.
func (n *Network) Chaos(d time.Duration, plan Plan) [NumFaults]int {
	n.enter()
	c := n.newChaos(d, plan)
	w, self := n.w, n.w.Running()
	alarm := &sched.Event{Fire: func() { w.Wake(self) }}
	for w.Now() < c.end {
		next := min(w.Now()+c.plan.Every, c.end)
		c.round(next - w.Now())
		for w.Now() < next {
			w.After(next-w.Now(), alarm)
			w.Park("the end of Chaos")
		}
		w.Leave()
		n.enter() // each round's choices get a position of their own
	}
	defer w.Leave()
	for _, r := range c.repairs {
		c.carryOut(r)
	}
	return c.counts
}

func (n *Network) newChaos(d time.Duration, plan Plan) *chaos {
	if plan.Every == 0 {
		plan.Every = max(d/defaultRounds, 1)
	}
	if d < 0 || d/plan.Every > maxRounds {
		n.w.Misuse("simnet: Chaos cannot last %v in rounds of %v; it needs from 0 to %d rounds", d, plan.Every, maxRounds)
	}
	c := &chaos{net: n, plan: plan, caller: n.w.Running().Node, end: n.w.Now() + d}
	c.targets = n.allNamed(plan.Hosts)
	if plan.Hosts == nil {
		for _, node := range n.w.Nodes() {
			c.targets = append(c.targets, n.byNode[node])
		}
	}
	if len(c.targets) == 0 {
		n.w.Misuse("simnet: Chaos has nothing to act on; start the nodes first, or name hosts with simnet.Among")
	}
	if plan.MaxDown == 0 {
		c.plan.MaxDown = max((len(c.targets)-1)/2, 1)
	}
	return c
}

// round chooses the faults of the next stretch of time.
func (c *chaos) round(length time.Duration) {
	w := c.net.w
	hosts := uint64(len(c.targets))
	for fault := range NumFaults {
		if !c.plan.Faults[fault] {
			continue
		}
		answer := w.Choose(choice.Fault, fault.String(), 1+hosts*hosts*shapes*spans*moments, 0)
		if answer == 0 {
			continue
		}
		answer--
		digit := func(base uint64) uint64 {
			d := answer % base
			answer /= base
			return d
		}
		s := strike{fault: fault}
		s.a, s.b = c.targets[digit(hosts)], c.targets[digit(hosts)]
		s.shape, s.moment, s.span = digit(shapes), digit(moments), digit(spans)
		w.After(length/moments*time.Duration(s.moment), &sched.Event{Fire: func() { c.strike(s) }})
	}
}

func (c *chaos) strike(s strike) {
	w := c.net.w
	left := c.end - w.Now()
	if left <= 0 {
		return
	}
	every := c.plan.Every
	span := min([spans]time.Duration{every / 4, every, 4 * every, left}[s.span], left)
	undo, struck := c.apply(s, span)
	if !struck {
		return
	}
	c.counts[s.fault]++
	if undo != nil {
		r := &repair{undo: undo}
		r.timer.Fire = func() { c.carryOut(r) }
		c.repairs = append(c.repairs, r)
		w.After(span, &r.timer)
	}
}

func (c *chaos) carryOut(r *repair) {
	if undo := r.undo; undo != nil {
		r.undo = nil
		c.net.w.Cancel(&r.timer)
		undo()
	}
}

// apply causes a fault, if it can be caused now.
func (c *chaos) apply(s strike, span time.Duration) (undo func(), struck bool) {
	n := c.net
	switch s.fault {
	case Partitions:
		return c.obstruct(s.barrier(cut)), true
	case Clogs:
		return c.obstruct(s.barrier(clogged)), true
	case Resets:
		return nil, n.reset(s.barrier(cut)) > 0
	case Losses:
		n.noteFault("%s starts losing packets", s.a.name)
		s.a.lossy++
		return func() {
			n.noteFault("%s stops losing packets", s.a.name)
			s.a.lossy--
		}, true
	case ClockFaults:
		undo = c.upsetClock(s, span)
	default:
		undo = c.stopNode(s)
	}
	return undo, undo != nil
}

func (s strike) barrier(effect passage) *barrier {
	a, b := []*host{s.a}, []*host{s.b}
	switch {
	case s.shape == 1 && s.a != s.b:
		return &barrier{from: []*host{s.a, s.b}, effect: effect}
	case s.shape == 2 && s.a != s.b:
		return &barrier{from: a, to: b, effect: effect}
	case s.shape == 3:
		return &barrier{from: a, oneWay: true, effect: effect}
	case s.shape == 4:
		return &barrier{to: a, oneWay: true, effect: effect}
	}
	return &barrier{from: a, effect: effect}
}

func (c *chaos) obstruct(b *barrier) (undo func()) {
	c.net.raise(b)
	return func() { c.net.lower(b) }
}

func (c *chaos) stopNode(s strike) (undo func()) {
	node := s.a.node
	if node == nil || node == c.caller || !node.Up() || node.Paused() || c.down >= c.plan.MaxDown {
		return nil
	}
	c.down++
	if s.fault == Pauses {
		node.Pause()
		return func() {
			c.down--
			if node.Paused() {
				node.Resume()
			}
		}
	}
	node.Crash()
	return func() {
		c.down--
		if !node.Up() {
			node.Restart()
		}
	}
}

func (c *chaos) upsetClock(s strike, span time.Duration) (undo func()) {
	node := s.a.node
	if node == nil {
		return nil
	}
	if s.shape < 3 {
		step := [...]time.Duration{span, -span, time.Hour}[s.shape]
		jump := func(d time.Duration) {
			c.net.noteFault("%s's clock jumps by %v", node.Name, d)
			node.Jump(d)
		}
		jump(step)
		return func() { jump(-step) }
	}
	if slices.Contains(c.drifted, s.a) {
		return nil
	}
	c.drifted = append(c.drifted, s.a)
	setRate := func(rate float64) {
		c.net.noteFault("%s's clock drifts by %+.4g%%", node.Name, 100*(rate-1))
		node.SetRate(rate)
	}
	rate := node.Rate()
	setRate(rate * [...]float64{1.1, 0.9}[s.shape-3])
	return func() {
		c.drifted = slices.DeleteFunc(c.drifted, func(h *host) bool { return h == s.a })
		setRate(rate)
	}
}
