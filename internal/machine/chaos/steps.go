package chaos

import (
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/hosts"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Events fire only when every goroutine is blocked, so a strike at a moment never
// finds one in the middle of its work. This file strikes between two steps.

// The classes of step. The few next to a write, a sync or a send are struck as often as all others together.
const (
	anyStep = iota
	nextToIO
	numClasses
)

// A goroutine that is about to take a lock under which files are written may have half of
// a change in memory, which another then stores. Such steps share further odds, whatever their class.
const guardedSteps, guardedShare = numClasses, 0.25

var stepLabels = func() (labels [NumFaults][numClasses]sched.Label) {
	for fault := range NumFaults {
		labels[fault] = [numClasses]sched.Label{choices.NewLabel(fault.String() + " at a step"), choices.NewLabel(fault.String() + " next to I/O")}
	}
	return labels
}()

// slowSpans are how long a slow goroutine waits: longer than a round trip, a sync, a flush interval and an election.
var slowSpans = [spans]time.Duration{2 * time.Millisecond, 20 * time.Millisecond, 200 * time.Millisecond, 2 * time.Second}

// lingerOdds are those that the goroutine at which another fault strikes is slow too. Many bugs need both: the
// rest of the node must act on half-done work before it dies, or hear of a broken link before this step.
const lingerOdds = 0.5

// stepStrikes is the state of those.
type stepStrikes struct {
	spent   [NumFaults]bool // in this round the kind has struck, or has a moment to
	afterIO *sched.Task     // its last step was I/O, and no other has been offered since
	kinds   []Fault         // that are asked about
	odds    float64         // of them all, in a round
	sites   sites

	guards map[unsafe.Pointer]bool // locks that were held over a call on a file
}

func (c *chaos) strikeAtSteps() (stop func()) {
	s := &c.steps
	s.guards = map[unsafe.Pointer]bool{}
	// The commonest are asked about whatever the noise, so that a seed file's answers apply in any later release.
	for _, always := range []bool{true, false} {
		for fault := range NumFaults {
			isCommon, hasOdds := fault.stops() && fault != Blackouts, c.rates[fault].atSteps > 0
			if c.plan.Faults[fault] && isCommon == always && (always || hasOdds) {
				s.kinds, s.odds = append(s.kinds, fault), s.odds+c.rates[fault].atSteps
			}
		}
	}
	if len(s.kinds) == 0 {
		return func() {}
	}
	return c.w.AtSteps(c.offer)
}

// offer may strike before t's step. The question is t's own, so it keeps its place when other faults are shrunk away.
func (c *chaos) offer(t *sched.Task) {
	s, now := &c.steps, c.w.Now()
	isIO := t.Op.Is(trace.Outward) && !t.Op.Is(trace.Polls)
	class := anyStep
	if isIO || s.afterIO == t {
		class = nextToIO
	}
	if s.afterIO = nil; isIO {
		s.afterIO = t
	}
	host := c.targetOf(t.Node)
	if now >= c.end || t == c.task || host == nil && t.Node != nil {
		return
	}
	share := 0.0
	if s.odds > 0 {
		share = s.sites.share(class, t.Site, now-c.start) / numClasses
		if c.entersGuard(t) {
			share += s.sites.share(guardedSteps, t.Site, now-c.start) * guardedShare
		}
		share /= float64(c.plan.Every)
	}
	factor := c.w.Thin(s.odds * share)
	if factor == 0 {
		return
	}
	onlyReads := class == anyStep && t.Op.Is(trace.Reads)
	forms := spans * shapes * uint64(len(c.targets))
	for _, fault := range s.kinds {
		// Each is asked, so that an answer keeps its kind when an earlier fault is shrunk away.
		odds, may := never, !s.spent[fault] && c.mayStrike(fault, t.Node)
		if may && (!onlyReads || fault != Crashes && !fault.cutsPower()) { // a death before a read is as one after it
			odds = max(c.rates[fault].at(now).atSteps*share*factor, never)
		}
		if answer := c.w.ChooseOften(choice.Fault, stepLabels[fault][class], 1+forms, odds); answer != 0 && may {
			s.spent[fault] = true
			c.strikeAt(t, host, fault, digits(answer-1))
			return
		}
	}
}

// entersGuard also notes the guards that t's step shows.
func (c *chaos) entersGuard(t *sched.Task) bool {
	if t.Op == trace.OpDisk || t.Op == trace.OpSystem {
		for lock := range c.w.LocksOf(t) {
			c.steps.guards[lock] = true
		}
	}
	return (t.Op == trace.OpLock || t.Op == trace.OpWriteLock) && c.steps.guards[t.Object()]
}

// mayStrike takes the node that is about to take a step, which is nil for the test.
func (c *chaos) mayStrike(fault Fault, node *sched.Node) bool {
	switch fault {
	case Crashes, PowerLosses, Blackouts, Pauses:
		return c.mayStop(fault, node)
	case ClockFaults, SlowDisks:
		return node != nil
	case Slowdowns, FailedLookups:
		return node != nil || c.test != nil
	}
	return true
}

func (c *chaos) strikeAt(t *sched.Task, host *hosts.Host, fault Fault, form digits) {
	s := strike{fault: fault, a: host, span: form.next(spans)}
	s.shape, s.b = form.next(shapes), c.targets[form.next(uint64(len(c.targets)))]
	switch {
	case host != nil:
	case fault == FailedLookups:
		s.a = c.test
	default: // the test's links fail at their other end
		s.a = s.b
	}
	switch {
	case fault == Slowdowns:
		c.slowDown(t, slowSpans[s.span])
	case fault.stops():
		c.linger(t)
		c.strike(s)
	default:
		before := c.counts[fault]
		if c.strike(s); c.counts[fault] > before {
			c.linger(t)
		}
	}
}

func (c *chaos) linger(t *sched.Task) {
	if c.plan.Faults[Slowdowns] && c.mayStrike(Slowdowns, t.Node) {
		if answer := c.w.Choose(choice.Chance, Slowdowns.String(), spans, lingerOdds); answer != 0 {
			c.slowDown(t, slowSpans[answer-1])
		}
	}
}

// slowDown has the running task wait before its step, while the world goes on.
func (c *chaos) slowDown(t *sched.Task, d time.Duration) {
	if d = min(d, c.end-c.w.Now()); d <= 0 {
		return
	}
	c.w.NoteFault("%s: it takes %v before %s", Slowdowns, d, t.Site.Text)
	over := false
	c.book(Slowdowns, d, func() {
		over = true
		c.w.Wake(t)
	})
	for !over {
		c.w.Park("its next step, which Chaos has delayed")
	}
}

func (c *chaos) targetOf(node *sched.Node) *hosts.Host {
	for _, h := range c.targets {
		if h.Node == node && node != nil {
			return h
		}
	}
	return nil
}
