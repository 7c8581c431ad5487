package strategy

import "github.com/racelab/racelab/internal/sched"

// profile is what the runs of one batch have shown of the program.
type profile struct {
	plan  plan // of the run being watched
	run   int32
	steps int
	sites table[site]
}

type site struct {
	run, count, most int32
	access           bool
}

func (p *profile) begin() { p.run++; p.steps = 0 }

func (p *profile) reached(t *sched.Task) {
	p.steps++
	s := p.sites.at(siteKey(t))
	if s.run != p.run {
		s.run, s.count, s.access = p.run, 0, t.Op.IsAccess()
	}
	s.count++
	s.most = max(s.most, s.count)
}
