package strategy

import "github.com/racelab/racelab/internal/sched"

// delay holds tasks at up to three sites that the seed names.
type delay struct {
	aims [maxTargets]aim
}

type aim struct {
	tag       uint16
	nth, seen int
}

func (d *delay) begin(r *ranks, p plan) {
	for i := range d.aims {
		t := p.target(i)
		d.aims[i] = aim{tag: t.tag(), nth: t.nth(r.rand)}
	}
}

func (d *delay) rank(r *ranks, t *sched.Task) level {
	tag, hit := tagOf(siteKey(t)), false
	for i := range d.aims {
		if a := &d.aims[i]; a.tag == tag {
			a.seen++
			hit = hit || a.nth == everyTime || a.nth == a.seen
		}
	}
	if hit {
		return r.demote(t)
	}
	return r.base(t)
}
