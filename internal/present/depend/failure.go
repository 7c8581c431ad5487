package depend

import (
	"slices"

	"github.com/racelab/racelab/internal/model/trace"
)

// Causes reports, for each row, whether a failure depends on it. That includes what
// was done instead by those who might have ended a wait that was in vain.
func (g *Graph) Causes(f *trace.Failure) []bool {
	kept := make([]bool, len(g.steps))
	end := min(g.failure+1, len(g.steps))
	latest := map[int]int{} // by goroutine
	for row, s := range g.steps[:end] {
		kept[row] = s.Op == trace.OpFail || s.Op == trace.OpFault || s.Op == trace.OpStall || s.Preempted
		if s.Op != trace.OpDelivery {
			latest[s.Goroutine] = row
		}
	}
	for _, goroutine := range g.involved(f, latest) {
		if row, ok := latest[goroutine]; ok {
			kept[row] = true
		}
	}
	for row := end - 1; row >= 0; row-- {
		if kept[row] {
			for _, cause := range g.causesOf(row) {
				kept[cause] = true
			}
		}
	}
	// What a goroutine logs, and its exit, belong to the step before.
	for row := 1; row < end; row++ {
		s := &g.steps[row]
		if (s.Op == trace.OpLog || s.Op == trace.OpExit) && s.Goroutine == g.steps[row-1].Goroutine && kept[row-1] {
			kept[row] = true
		}
	}
	return kept
}

// involved returns the goroutines of which all that they did counts.
func (g *Graph) involved(f *trace.Failure, latest map[int]int) (goroutines []int) {
	var vain []int
	if row := g.TimedOut(); row != None {
		vain = append(vain, row)
	}
	for _, w := range f.Waits {
		goroutines = append(goroutines, w.Goroutine)
		for _, h := range w.Holders {
			goroutines = append(goroutines, h.Goroutine)
		}
		if row := g.lastWait(w.Goroutine, lookUp(latest, w.Goroutine)); w.Blocked && row != None {
			vain = append(vain, row)
		}
	}
	if f.Culprit != nil {
		goroutines = append(goroutines, f.Culprit.Goroutine)
	}
	if len(f.Waits) == 0 && (g.failure == len(g.steps) || g.steps[g.failure].Goroutine == trace.World) { // an invariant may read anything
		for goroutine := range latest {
			goroutines = append(goroutines, goroutine)
		}
	}
	return append(goroutines, g.couldHaveEnded(vain)...)
}

func (g *Graph) lastWait(goroutine, from int) int {
	for ; from >= 0; from-- {
		if s := &g.steps[from]; s.Goroutine == goroutine && s.Blocked {
			return from
		}
	}
	return None
}

// TimedOut returns the last wait of the goroutine that failed, if only the clock ended it, and it was no sleep. Otherwise it returns None.
func (g *Graph) TimedOut() int {
	if g.failure == len(g.steps) || g.steps[g.failure].Goroutine == trace.World {
		return None
	}
	goroutine := g.steps[g.failure].Goroutine
	wait := g.lastWait(goroutine, g.failure)
	if wait == None || g.steps[wait].Op == trace.OpSleep || g.steps[wait].Op == trace.OpSettle {
		return None
	}
	for _, s := range g.steps[wait+1 : g.failure] {
		if s.Goroutine != goroutine || s.Op != trace.OpResume {
			continue
		}
		// A context's deadline has a goroutine of its own, which only cancels.
		waker := g.Row(s.Cause)
		byTimer := waker != None && g.steps[waker].Op == trace.OpStart && g.steps[waker].Cause == 0
		if s.Time > g.steps[wait].Time && s.Link == 0 && (s.Cause == 0 || byTimer) {
			return wait
		}
		break
	}
	return None
}

// couldHaveEnded returns the goroutines that use what the waits are on, and those
// that took up what a waiter did in its last turn, such as a request.
func (g *Graph) couldHaveEnded(waits []int) (goroutines []int) {
	awaited, asks := map[int]bool{}, make([]bool, len(g.steps))
	for _, wait := range waits {
		s := &g.steps[wait]
		awaited[s.Object] = true
		for _, channel := range s.Cases {
			awaited[channel] = true
		}
		for row := g.lastWait(s.Goroutine, wait-1) + 1; row <= wait; row++ {
			asks[row] = asks[row] || g.steps[row].Goroutine == s.Goroutine
		}
	}
	delete(awaited, 0)
	found := map[int]bool{}
	for row := range min(g.failure, len(g.steps)) {
		s := &g.steps[row]
		asked := slices.ContainsFunc(g.causesOf(row), func(cause int32) bool { return asks[cause] })
		switch {
		case s.Op == trace.OpDelivery:
			asks[row] = asked
		case s.Goroutine != trace.World && !found[s.Goroutine] && (asked || awaited[s.Object]):
			found[s.Goroutine] = true
			goroutines = append(goroutines, s.Goroutine)
		}
	}
	return goroutines
}

// LastReply returns the row that sent the reply which ended the failing goroutine's last
// wait, perhaps by way of other goroutines, as a client library's. Otherwise it returns None.
func (g *Graph) LastReply() int {
	const mostHops = 8
	row := g.failure
	for range mostHops {
		if row == None || row == len(g.steps) || g.steps[row].Goroutine == trace.World {
			break
		}
		waking := g.lastWaking(row)
		if waking == None {
			break
		}
		if sent := lookUp(g.sent, g.steps[waking].Link); sent != None && g.Request(sent) != None {
			return sent
		}
		row = g.Row(g.steps[waking].Cause)
	}
	return None
}

// lastWaking returns the row, up to one of a goroutine's, at which that last began or went on after a wait.
func (g *Graph) lastWaking(row int) int {
	for goroutine := g.steps[row].Goroutine; row >= 0; row-- {
		if s := &g.steps[row]; s.Goroutine == goroutine && s.Op.Is(trace.Resumes) {
			break
		}
	}
	return row
}
