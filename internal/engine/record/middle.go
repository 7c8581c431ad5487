package record

import (
	"slices"

	"github.com/racelab/racelab/internal/model/trace"
)

// Extent says how much of a very long run a trace keeps.
type Extent uint8

const (
	ForReport Extent = iota
	ForViewer
	Whole
)

// ends returns how many steps are kept of each end, at least. A run of up to three times as many is kept whole.
func (e Extent) ends() int {
	return [...]int{ForReport: 100_000, ForViewer: 350_000, Whole: 1 << 29}[e]
}

// keptBeforeStop is how much is kept of what led to each goroutine's last step, since a hang begins there.
const keptBeforeStop = 32

// thinMiddle drops the steps between the trace's two ends, apart from those that a report may need.
func (r *Recorder) thinMiddle() {
	steps := r.trace.Steps
	from, to := max(r.thinned, r.Keep.ends()), len(steps)-r.Keep.ends()
	kept := make([]bool, to-from)
	for i, s := range steps[from:to] {
		kept[i] = s.Op == trace.OpLog || s.Op == trace.OpFault || s.Op == trace.OpStall || s.Op == trace.OpDraw
	}
	for id, t := range r.tasks {
		if t.lastStep >= from && t.lastStep < to && !r.world.Tasks()[id].Done() {
			for i := max(t.lastStep-keptBeforeStop, from); i <= t.lastStep; i++ {
				kept[i-from] = true
			}
		}
	}
	moved := make([]int, len(kept)) // each kept step's new index
	size := from
	for i, keep := range kept {
		moved[i] = -1
		if keep {
			steps[size], moved[i] = steps[from+i], size
			size++
		}
	}
	for id := range r.tasks {
		if last := &r.tasks[id].lastStep; *last >= to {
			*last -= to - size
		} else if *last >= from {
			*last = moved[*last-from]
		}
	}
	r.trace.Steps = slices.Delete(steps, size, to)
	r.trace.Omitted += to - size
	r.thinned = size
}
