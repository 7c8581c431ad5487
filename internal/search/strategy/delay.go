package strategy

import (
	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
)

// delay holds tasks at up to three sites that the seed names, for as long as
// anything else can run. Between those, tasks keep random priorities.
type delay struct {
	visits       [maxTargets]heldVisit
	first        target
	promoteFirst bool // those who may reach the first target go ahead, so that the others run during the hold
}

// Some runs promote nobody, for the bugs in which the held goroutine must come late.
const unpromotedOneIn = 4

// heldVisit is a target whose execution has been drawn.
type heldVisit struct {
	tag uint16
	nth int // from 1; or everyTime, or -1 for none
}

func (d *delay) begin(r *ranks, p seedBits) {
	d.first = p.target(0)
	d.promoteFirst = !r.rand.oneIn(unpromotedOneIn)
	for i := range d.visits {
		t := p.target(i)
		d.visits[i] = heldVisit{t.tag(), t.nth(r.rand)}
		if t.code() != unusedTarget {
			r.interest.Alone |= choices.LineOf(uint64(t.tag()) << (64 - tagBits))
		}
	}
	r.interest.Contested = r.interest.Alone
	if last := maxTargets - 1; d.first.code() == nthInLastTarget {
		d.visits[0].nth = int(p.target(last))
		d.visits[last].nth = -1
	}
}

func (d *delay) rank(r *ranks, t *sched.Task) level {
	if t.Op == trace.OpStart && d.promoteFirst && d.first.mayReach(t.Entry.Hash) {
		r.promote(t)
	}
	key := siteKey(t)
	tag, n := tagOf(key), 0
	for _, a := range &d.visits {
		if a.tag != tag {
			continue
		}
		if n == 0 {
			n = r.count(key)
		}
		if a.nth == everyTime || a.nth == n {
			return r.hold()
		}
	}
	return r.base(t)
}
