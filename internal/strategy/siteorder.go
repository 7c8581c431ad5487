package strategy

import (
	"github.com/racelab/racelab/internal/choice"
	"github.com/racelab/racelab/internal/sched"
)

// siteOrder gives each site one random priority for the whole run. A loop, or a
// crowd of goroutines in one function, then weighs no more than its few lines.
type siteOrder struct{ salt uint64 }

func (s *siteOrder) begin(r *ranks, _ plan) { s.salt = r.rand.next() }

func (s *siteOrder) rank(_ *ranks, t *sched.Task) level {
	if releases(t.Op) {
		return eagerLevel
	}
	return usual(choice.Mix(siteKey(t) ^ s.salt + hashOf(t.Entry)))
}
