package strategy

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

// calm never preempts. When a task stops, the one with the highest of a fixed
// random priority runs. It keeps no queue, so the world need tell it nothing.
type calm struct{ salt uint64 }

func (c *calm) begin(r *generator) { c.salt = r.next() }

func (c *calm) pick(r *generator, others []*sched.Task) *sched.Task {
	var best *sched.Task
	var highest uint64
	for _, t := range sampleOf(r, others) {
		if priority := choice.Mix(uint64(t.Key) ^ c.salt); priority >= highest {
			best, highest = t, priority
		}
	}
	return best
}
