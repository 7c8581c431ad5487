package strategy

import (
	"github.com/racelab/racelab/internal/model/trace"
)

// This file concentrates a search on the lines of a symptom.

// sharingWith returns a test for the sites that are so close to the aim, or that touch the same objects as one that is.
func (p *profile) sharingWith(closeness trace.Closeness) func(site int32) bool {
	groups := map[int32]bool{}
	for i := range int32(len(p.sites.entries)) {
		if p.site(i).closeness >= closeness {
			groups[p.root(i)] = true
		}
	}
	return func(i int32) bool { return groups[p.root(i)] && !p.site(i).library }
}

// narrow keeps most runs to the sites near the aim, with the strategies that can
// be kept there. The others go on as usual, since a cause may lie far from its symptom.
func (s *Search) narrow(p seedBits) seedBits {
	switch lot := s.rand.below(8); {
	case lot < 5 && len(s.near.contended) > 0:
		s.aims = &s.near
	case lot < 7 && len(s.around.contended) > 0:
		s.aims = &s.around
	default:
		return p
	}
	if k := p.kind(); k == kindUniform || k == kindWalk || k == kindStarve || k == kindPCT {
		return p.withKind(kindPOS)
	}
	return p
}
