package choices

import "github.com/racelab/racelab/internal/engine/tasks"

// Visits counts how often each task has come to each line. The zero value is ready for one run.
type Visits struct {
	counts map[lineOfTask]int
	points []uint32 // by Task.ID: its Points when it was last counted
}

type lineOfTask struct {
	task int
	site uint64
}

// Note counts the point that t stands at, unless it has already. It returns which
// visit to that line this is, from 1, or 0 if t has come to no point.
func (v *Visits) Note(t *tasks.Task) int {
	if t.Points == 0 || t.ID < 0 {
		return 0
	}
	if v.counts == nil {
		v.counts = map[lineOfTask]int{}
	}
	for len(v.points) <= t.ID {
		v.points = append(v.points, 0)
	}
	line := lineOfTask{t.ID, t.Site.Hash}
	if v.points[t.ID] != t.Points {
		v.points[t.ID] = t.Points
		v.counts[line]++
	}
	return v.counts[line]
}
