package strategy

import "github.com/racelab/racelab/internal/choice"

// Batch is how many consecutive runs learn from each other. Batches are
// independent, so workers can take them in any order.
const Batch = 256

// Search chooses the seeds of an exploration.
type Search struct {
	base    uint64
	seeded  *Seeded
	uniform bool
	profile profile
}

// NewSearch returns a search that learns from the runs that s schedules. If
// uniform is set, every seed chooses uniformly at each step instead.
func NewSearch(base uint64, s *Seeded, uniform bool) *Search {
	return &Search{base: choice.Mix(base), seeded: s, uniform: uniform}
}

// Seed returns the seed of a run, counted from 0. It depends only on the base
// and on the earlier runs of the same batch, which must have been run in order.
func (s *Search) Seed(run int) uint64 {
	r := source(choice.Mix(s.base + uint64(run)*golden))
	p := plan(r.next())
	if s.uniform {
		return p.withKind(kindUniform).seed()
	}
	if run%Batch == 0 {
		s.profile.sites.reset()
	}
	switch sites := s.profile.sites.entries; {
	case len(sites) == 0:
		p = p.withKind(kindPOS)
	case p.kind() == kindPCT:
		p = p.withHorizon(s.profile.steps)
	case p.kind() == kindDelay:
		for i := range maxTargets {
			e := &sites[r.below(len(sites))]
			p = p.withTarget(i, newTarget(e.key, r.below(int(e.value.most)+1)))
			p = p.withAccesses(p.accesses() || e.value.access)
		}
	}
	s.profile.plan, s.seeded.profile = p, &s.profile
	return p.seed()
}
