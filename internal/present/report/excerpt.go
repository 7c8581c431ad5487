package report

import (
	"slices"

	"github.com/racelab/racelab/internal/model/trace"
)

// These limits bound the excerpt. Where there are too many of something, it
// keeps the first few and, nearer the failure, more of the last.
const (
	wholeRun       = 24 // a run with this few steps is shown in full
	maxPreemptions = 6
	maxFaults      = 8
	maxLogs        = 40
	maxWaits       = 8
	maxConflicts   = 4 // per preemption
	beforeFailure  = 5
	lastMessages   = 4
	maxStepLines   = 6
	maxStepWidth   = 200
)

// selection is the steps of a trace that an excerpt may show, and which it does.
type selection struct {
	steps []trace.Step
	shown []bool
}

// excerpt returns the steps that explain the failure: those around each
// preemption and fault, those that lead to the failure, and the logs.
func excerpt(t *trace.Trace, f *trace.Failure, withDraws bool) string {
	sel := candidates(t, withDraws)
	if len(sel.steps) <= wholeRun {
		sel.around(0, 0, wholeRun)
	}
	for _, i := range sel.find(maxPreemptions, func(s trace.Step) bool { return s.Preempted }) {
		sel.preemption(i)
	}
	for _, i := range sel.find(maxFaults, func(s trace.Step) bool { return s.Op == trace.OpFault || s.Op == trace.OpStall }) {
		sel.around(i, 1, 2)
		if next := slices.IndexFunc(sel.steps[i:], isMessage); next >= 0 {
			sel.shown[i+next] = true
		}
	}
	for _, op := range []trace.Op{trace.OpLog, trace.OpDraw} {
		for _, i := range sel.find(maxLogs, func(s trace.Step) bool { return s.Op == op }) {
			sel.shown[i] = true
		}
	}
	sel.around(len(sel.steps)-1, beforeFailure, 0)
	// Between nodes, the last messages and the last wait say more than the last steps.
	messages := sel.find(len(sel.steps), isMessage)
	for _, i := range messages[max(len(messages)-lastMessages, 0):] {
		sel.shown[i] = true
	}
	sel.last(func(s trace.Step) bool { return s.Op == trace.OpTime })
	if f != nil {
		for _, w := range f.Waits[:min(len(f.Waits), maxWaits)] {
			sel.wait(t, w)
		}
	}
	return sel.render(t)
}

func isMessage(s trace.Step) bool { return s.Op == trace.OpMessage }

// candidates drops what no reader needs: goroutines that merely carry on or
// exit, and whatever follows the failure.
func candidates(t *trace.Trace, withDraws bool) *selection {
	var steps []trace.Step
	waiting := map[int]bool{}
	for _, s := range t.Steps {
		dull := s.Op == trace.OpExit || s.Op == trace.OpResume && !waiting[s.Goroutine] || s.Op == trace.OpDraw && !withDraws
		if !isAnnotation(s) {
			waiting[s.Goroutine] = s.Blocked
		}
		if !dull || s.Preempted || s.Blocked {
			steps = append(steps, s)
		}
		if s.Op == trace.OpFail {
			break
		}
	}
	return &selection{steps, make([]bool, len(steps))}
}

// find returns the places of at most limit matching steps.
func (sel *selection) find(limit int, match func(trace.Step) bool) []int {
	var found []int
	for i, s := range sel.steps {
		if match(s) {
			found = append(found, i)
		}
	}
	if extra := len(found) - limit; extra > 0 {
		return slices.Delete(found, limit/4, limit/4+extra)
	}
	return found
}

func (sel *selection) around(i, before, after int) {
	for j := max(i-before, 0); j <= min(i+after, len(sel.steps)-1); j++ {
		sel.shown[j] = true
	}
}

// preemption shows the window that a preemption opened: where the goroutine
// stopped, where it went on, and who touched its objects in between.
func (sel *selection) preemption(i int) {
	sel.around(i, 1, 2)
	stopped := sel.steps[i]
	end := i + 1
	for end < len(sel.steps) && sel.steps[end].Goroutine != stopped.Goroutine {
		end++
	}
	objects := []int{stopped.Object}
	if end < len(sel.steps) {
		sel.around(end, 0, 1)
		objects = append(objects, sel.steps[end].Object)
	}
	conflicts := 0
	for j := i + 1; j < end && conflicts < maxConflicts; j++ {
		if object := sel.steps[j].Object; object != 0 && slices.Contains(objects, object) {
			sel.shown[j] = true
			conflicts++
		}
	}
}

// wait shows where a goroutine got stuck, and where others took what it needs.
func (sel *selection) wait(t *trace.Trace, w trace.Wait) {
	sel.last(func(s trace.Step) bool { return s.Goroutine == w.Goroutine && !isAnnotation(s) })
	for _, h := range w.Holders[:min(len(w.Holders), 2)] {
		sel.last(func(s trace.Step) bool {
			return s.Goroutine == h.Goroutine && !isAnnotation(s) && SiteOf(t, s.Site) == h.Since
		})
	}
}

func (sel *selection) last(match func(trace.Step) bool) {
	for i, s := range slices.Backward(sel.steps) {
		if match(s) {
			sel.shown[i] = true
			return
		}
	}
}

func (sel *selection) render(t *trace.Trace) string {
	// A remark would take as much room as a lone hidden step.
	var shown []trace.Step
	for i, s := range sel.steps {
		if (i == 0 || sel.shown[i-1]) && i+1 < len(sel.steps) && sel.shown[i+1] {
			sel.shown[i] = true
		}
		if sel.shown[i] {
			shown = append(shown, s)
		}
	}
	out := table{trace: t, lines: maxStepLines, width: maxStepWidth}
	out.nameObjects(shown)
	hiddenFrom, lastN := 0, 0
	for i, s := range sel.steps {
		if !sel.shown[i] {
			continue
		}
		if hidden := sel.steps[hiddenFrom:i]; len(hidden) > 0 {
			steps := s.N - lastN
			if !isAnnotation(s) {
				steps--
			}
			out.remark("... %s", describeHidden(hidden, steps))
		}
		out.add(s, "")
		hiddenFrom, lastN = i+1, s.N
	}
	return out.String()
}

// describeHidden counts what an elision hides, so that nothing notable goes unmentioned.
func describeHidden(hidden []trace.Step, steps int) string {
	counts := map[string]int{}
	for _, s := range hidden {
		if s.Preempted {
			counts["preemption"]++
		}
		switch s.Op {
		case trace.OpFault, trace.OpStall, trace.OpLog, trace.OpDraw:
			counts[s.Op.String()]++
		case trace.OpMessage:
			counts["message"]++
		}
	}
	text := Count(steps, "step")
	if steps <= 0 {
		text = Count(len(hidden), "event")
	}
	for _, noun := range []string{"preemption", "fault", "stall", "message", "draw", "log"} {
		if counts[noun] > 0 {
			text += ", " + Count(counts[noun], noun)
		}
	}
	return text
}
