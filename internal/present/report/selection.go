package report

import (
	"slices"
	"sync"

	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/depend"
)

const (
	maxStepLines = 6
	maxStepWidth = 200
)

// selection is the steps of a trace that an excerpt may show, and which it does.
type selection struct {
	trace *trace.Trace
	steps []trace.Step
	rows  []int // the index of each in the trace
	shown []int // indexes into steps, ascending
	room  int   // lines for the whole table

	graph  func() *depend.Graph
	losses []depend.Loss // see withLosses
}

// newSelection drops what no reader needs: goroutines that merely carry on or exit,
// the inside of a library call, and whatever follows the failure, or the start of a hang.
func newSelection(t *trace.Trace, f *trace.Failure, withDraws bool) *selection {
	sel := &selection{trace: t, graph: sync.OnceValue(func() *depend.Graph { return depend.Of(t) })}
	sel.steps = make([]trace.Step, 0, len(t.Steps))
	last, hung := f.HangStep(t)
	waiting := map[int]bool{}
	var before trace.Step
	for row, s := range t.Steps {
		sameCall := isCall(s) && s.Text != "" && s.Goroutine == before.Goroutine && s.Site == before.Site && s.Text == before.Text
		if sameCall && (decidesDurability(s) || s.File != nil && s.File.Bytes > 0) {
			sameCall = false
			sel.dropPreliminary(s)
		}
		dull := s.Op == trace.OpExit || s.Op == trace.OpResume && !waiting[s.Goroutine] || s.Op == trace.OpDraw && !withDraws ||
			s.From != 0 && s.Op != trace.OpResume || sameCall
		if !isAnnotation(s) {
			waiting[s.Goroutine] = s.Blocked
		}
		before = s
		if s.Op == trace.OpFail {
			sel.steps, sel.rows = append(sel.steps, s), append(sel.rows, row)
			break
		}
		if (!hung || s.N < last || s.N == last && !isAnnotation(s)) && (!dull || s.Preempted || s.Switched || s.Blocked) {
			sel.steps, sel.rows = append(sel.steps, s), append(sel.rows, row)
		}
	}
	return sel
}

// withLosses ties each loss to its changes and their replies.
func (sel *selection) withLosses() *selection {
	if slices.ContainsFunc(sel.steps, isLoss) {
		sel.losses = sel.graph().Losses()
		sel.noteAcknowledgements()
	}
	return sel
}

// indexOf returns that of a row of the trace among the steps, or -1.
func (sel *selection) indexOf(row int) int {
	if i, found := slices.BinarySearch(sel.rows, row); found {
		return i
	}
	return -1
}

// isLibrarys reports whether a step is the standard library's own business: no line of
// the program led to it, or it only carries on inside a call.
func (sel *selection) isLibrarys(i int) bool {
	if i < 0 || i >= len(sel.steps) {
		return false
	}
	s := sel.steps[i]
	own := s.Site == 0 && s.File == nil && (!isAnnotation(s) || s.Op == trace.OpLibrary) || s.Op == trace.OpResume && s.Blocked
	return own && !s.Preempted && !s.Switched
}

// decidesDurability reports whether a step changed or synced a simulated disk.
func decidesDurability(s trace.Step) bool { return s.File != nil && (s.File.Changes || s.File.Syncs) }

// dropPreliminary drops the last step if it only prepared s in the same call, as os.Rename's look at its target does.
func (sel *selection) dropPreliminary(s trace.Step) {
	if len(sel.steps) == 0 {
		return
	}
	last := sel.steps[len(sel.steps)-1]
	if last.Goroutine == s.Goroutine && last.Site == s.Site && last.Text == s.Text && !decidesDurability(last) && !last.Preempted && !last.Switched && !last.Blocked {
		sel.steps, sel.rows = sel.steps[:len(sel.steps)-1], sel.rows[:len(sel.rows)-1]
	}
}

// show adds steps, whatever room they take. It passes over indexes that are out of range.
func (sel *selection) show(indexes ...int) {
	for _, i := range indexes {
		if at, there := slices.BinarySearch(sel.shown, i); !there && i >= 0 && i < len(sel.steps) {
			sel.shown = slices.Insert(sel.shown, at, i)
		}
	}
}

// offer adds steps, apart from the library's own, if there is room for them all.
func (sel *selection) offer(indexes ...int) bool {
	before := slices.Clone(sel.shown)
	sel.show(slices.DeleteFunc(slices.Clone(indexes), sel.isLibrarys)...)
	fits := sel.lineCount() <= sel.room
	if !fits {
		sel.shown = before
	}
	return fits
}

// offerEach adds steps one at a time, until one does not fit.
func (sel *selection) offerEach(indexes []int) {
	for _, i := range indexes {
		if !sel.offer(i) {
			return
		}
	}
}

func (sel *selection) lineCount() (count int) {
	next := 0
	for _, i := range sel.shown {
		if i > next {
			count++ // the remark on what is hidden
		}
		count += sel.height(i)
		next = i + 1
	}
	return count
}

func (sel *selection) height(i int) int {
	s := sel.steps[i]
	height := len(lines(s.Text, maxStepLines, maxStepWidth))
	if s.Preempted || s.Switched {
		height++
	}
	return height
}

// find returns the indexes of the matching steps.
func (sel *selection) find(match func(trace.Step) bool) (found []int) {
	for i, s := range sel.steps {
		if match(s) {
			found = append(found, i)
		}
	}
	return found
}

// before returns the last matching step before an index, or -1.
func (sel *selection) before(i int, match func(trace.Step) bool) int {
	for i--; i >= 0 && !match(sel.steps[i]); i-- {
	}
	return i
}

// after returns the first matching step after an index, or len(steps).
func (sel *selection) after(i int, match func(trace.Step) bool) int {
	for i++; i < len(sel.steps) && !match(sel.steps[i]); i++ {
	}
	return i
}

func by(goroutine int) func(trace.Step) bool {
	return func(s trace.Step) bool { return s.Goroutine == goroutine && !isAnnotation(s) }
}

func is(op trace.Op) func(trace.Step) bool {
	return func(s trace.Step) bool { return s.Op == op }
}

// fillGaps shows each lone hidden step, since a remark on it would take as much room.
func (sel *selection) fillGaps() {
	next := 0
	for _, i := range slices.Clone(sel.shown) {
		if i == next+1 && sel.height(next) == 1 {
			sel.show(next)
		}
		next = i + 1
	}
}

func (sel *selection) render() string {
	sel.fillGaps()
	var shown []trace.Step
	for _, i := range sel.shown {
		shown = append(shown, sel.steps[i])
	}
	out := table{trace: sel.trace, lines: maxStepLines, width: maxStepWidth}
	out.nameObjects(shown)
	hiddenFrom, lastN := 0, 0
	for _, i := range sel.shown {
		s := sel.steps[i]
		hidden, steps := sel.steps[hiddenFrom:i], s.N-lastN
		if !isAnnotation(s) {
			steps--
		}
		if len(hidden) > 0 || s.Op == trace.OpFail && steps > wholeRun {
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
		if s.Switched {
			counts[forcedTurn]++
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
	for _, noun := range []string{"preemption", forcedTurn, "fault", "stall", "message", "draw", "log"} {
		if counts[noun] > 0 {
			text += ", " + Count(counts[noun], noun)
		}
	}
	return text
}
