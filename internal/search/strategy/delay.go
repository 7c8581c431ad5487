package strategy

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
)

// delay holds tasks at up to three sites that the seed names, for as long as
// anything else can run. Between those, tasks keep random priorities.
type delay struct {
	aims  [maxTargets]aim
	first target
	hurry bool // those who may reach the first target go ahead, so that the others run during the hold
}

type aim struct {
	tag uint16
	nth int
}

func (d *delay) begin(r *ranks, p plan) {
	r.counting = true
	d.first, d.hurry = p.target(0), !r.rand.oneIn(4)
	for i := range d.aims {
		t := p.target(i)
		d.aims[i] = aim{t.tag(), t.nth(r.rand)}
	}
	if last := maxTargets - 1; d.first.code() == spelled {
		d.aims[0].nth, d.aims[last].nth = int(p.target(last)), -1
	}
}

func (d *delay) rank(r *ranks, t *sched.Task) level {
	if t.Op == trace.OpStart && d.hurry && d.first.mayReach(t.Entry.Hash) {
		r.promote(t)
	}
	key := siteKey(t)
	tag, n := tagOf(key), 0
	for _, a := range &d.aims {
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
