package linear

import (
	"fmt"
	"math"
	"time"

	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/sim"
)

// Lock records what clients ask of a lock or a lease, and checks that two owners never hold it at once.
type Lock struct{ recorder[lockCall] }

// NewLock returns the empty history of a lock that is held until it is released.
func NewLock(t *sim.T) *Lock { return newLock("the lock", math.MaxInt64) }

// NewLease is [NewLock] for a lock that may also pass to another once ttl has gone by since its
// owner's last successful Acquire began. That is true time: shorten it by what a fast clock may take.
func NewLease(t *sim.T, ttl time.Duration) *Lock {
	if ttl <= 0 {
		bridge.World().Misuse("linear.NewLease(t, %v): the time must be above 0", ttl)
	}
	return newLock("the lease", ttl)
}

func newLock(noun string, ttl time.Duration) *Lock {
	h := new(Lock)
	h.begin(noun, func(calls []call[lockCall], b *budget) verdict { return judgeLock(calls, ttl, b) })
	return h
}

// Acquire records do, which takes the lock for an owner or renews its lease, and
// reports whether it did. A refusal is always allowed.
func (h *Lock) Acquire(owner string, do func() (bool, error)) (acquired bool, err error) {
	err = h.record("", lockCall{owner: owner}, func(c *lockCall) error {
		acquired, err = do()
		c.acquired = acquired
		return err
	})
	return acquired, err
}

// Release records do, which frees the lock if the owner holds it.
func (h *Lock) Release(owner string, do func() error) error {
	return h.record("", lockCall{owner: owner, releases: true}, func(*lockCall) error { return do() })
}

type lockCall struct {
	owner              string
	releases, acquired bool
}

func (c lockCall) likeness() string { call, _ := c.describe(); return call }

func (lockCall) writes() bool { return true }

func (c lockCall) describe() (call, result string) {
	if c.releases {
		return fmt.Sprintf("Release(%q)", c.owner), ""
	}
	return fmt.Sprintf("Acquire(%q)", c.owner), fmt.Sprint("= ", c.acquired)
}

// A hold is the state of a lock.
type hold struct {
	held  bool
	owner string
	since time.Duration
	now   time.Duration // when a lease last ran out; no call that had returned by then can come later
}

func judgeLock(calls []call[lockCall], ttl time.Duration, b *budget) verdict {
	var ops []operation[hold]
	for _, c := range calls {
		q, began, ended := c.asked, c.begin.Time, c.end.Time
		if !q.releases && (!c.sure || !q.acquired) {
			continue // it excuses no other call
		}
		c.sure = c.answered // a doubted release keeps its time, or it would excuse any later holder
		ops = append(ops, operationOf(&c, func(h hold) (hold, bool) {
			switch own := h.held && h.owner == q.owner; {
			case q.releases && own:
				h = hold{now: h.now}
			case q.releases:
			case own:
				h.since = max(h.since, began)
			case !h.held:
				h = hold{true, q.owner, began, h.now}
			case ended-h.since < ttl:
				return h, false
			default:
				h = hold{true, q.owner, began, max(h.now, h.since+ttl)}
			}
			return h, !c.sure || ended >= h.now
		}))
	}
	return decide(hold{}, ops, b)
}
