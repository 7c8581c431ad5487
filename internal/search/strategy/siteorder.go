package strategy

import (
	"math/bits"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

// siteOrder gives priorities to sites rather than to steps or tasks. A loop, or
// a crowd of goroutines in one function, then weighs no more than its few lines.
//
// A site's priority is redrawn at its 2nd, 4th, 8th... execution, up to a limit
// that the run picks, so that two goroutines can part ways in the same code.
type siteOrder struct {
	salt    uint64
	redraws int
}

// redrawLimits is drawn from evenly: never, mostly once, or in effect without end.
var redrawLimits = [...]int{0, 1, 1, 32}

func (s *siteOrder) begin(r *ranks, _ seedBits) {
	r.selective = true
	s.salt = r.rand.next()
	s.redraws = redrawLimits[s.salt%uint64(len(redrawLimits))]
}

func (s *siteOrder) rank(r *ranks, t *sched.Task) level {
	if !r.matters(t) {
		return r.base(t)
	}
	key := siteKey(t)
	if s.redraws > 0 {
		key += uint64(min(bits.Len(uint(r.count(key)))-1, s.redraws))
	}
	return delayedLevel(choice.Mix(key ^ s.salt))
}
