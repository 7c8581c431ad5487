package report

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/depend"
)

// An excerpt takes what matters most first, and stops when its room is full.
// Where there are too many of something, it keeps the first few and, nearer the
// failure, more of the last.
const (
	wholeRun        = 24 // a run with this few steps is shown in full
	surePreemptions = 3  // shown even if there is no room
	maxPreemptions  = 6
	maxSwitches     = 2
	maxFaults       = 4 // the list above the steps has them all
	firstLogs       = 8 // that come before the causes; the rest take what room is left
	maxLosses       = 2
	maxWaits        = 4
	maxConflicts    = 4 // per preemption
	beforeFailure   = 5
	lastMessages    = 4
)

// forcedTurn is a switch that the scheduler made by itself, for fairness.
const forcedTurn = "forced turn"

// excerpt selects the steps that explain a failure, in about so many lines.
func (sel *selection) excerpt(f *trace.Failure, room int) *selection {
	sel.room = room
	end := len(sel.steps) - 1
	if len(sel.steps) <= wholeRun {
		sel.show(span(0, end)...)
		return sel
	}
	last := end - 1
	for sel.isLibrarys(last) {
		last--
	}
	sel.show(last, end)
	preempted := ends(sel.find(func(s trace.Step) bool { return s.Preempted }), maxPreemptions)
	for n, i := range slices.Backward(preempted) {
		if len(preempted)-n <= surePreemptions {
			sel.show(sel.window(i, 1)...)
		}
		sel.offer(sel.window(i, 1)...)
	}
	starts := sel.showWaits(f)
	for _, i := range sel.splittingSwitches() {
		sel.offer(sel.window(i, 1)...)
	}
	faults := ends(sel.find(func(s trace.Step) bool { return isFault(s) && !s.Minor }), maxFaults)
	logs, telling := sel.rankLogs(f)
	sel.offerEach(ends(sel.find(is(trace.OpDraw)), room/2))
	sel.offerEach(logs[:min(telling, firstLogs)])
	sel.offerLosses()
	sel.offerEach(faults)
	sel.offerCauses(append(starts, end))

	// The rest is context.
	for _, i := range preempted {
		sel.offer(sel.window(i, maxConflicts)...)
		sel.offer(i-1, i+1, i+2)
	}
	sel.offer(span(end-beforeFailure, end)...)
	for _, i := range faults {
		sel.offer(i-1, i+1, i+2)
	}
	// Between nodes, the last messages and the last wait say more than the last steps.
	messages := sel.find(is(trace.OpMessage))
	sel.offerEach(messages[max(len(messages)-lastMessages, 0):])
	sel.offer(sel.before(end, is(trace.OpTime)))
	sel.offerEach(logs)
	return sel
}

// offerLosses offers the last changes that were lost, each between its request and its reply. Those that had a reply come first.
func (sel *selection) offerLosses() {
	losses := slices.Clone(sel.losses)
	slices.SortStableFunc(losses, func(a, b depend.Loss) int { return cmp.Or(b.Reply-a.Reply, b.Change-a.Change) })
	for _, loss := range losses[:min(len(losses), maxLosses)] {
		rows := []int{loss.Change}
		if loss.Reply != depend.None {
			rows = append(rows, sel.graph().Request(loss.Reply), loss.Reply)
		}
		for i, row := range rows {
			rows[i] = sel.indexOf(row)
		}
		sel.offer(rows...)
	}
}

func span(from, to int) (indexes []int) {
	for i := from; i <= to; i++ {
		indexes = append(indexes, i)
	}
	return indexes
}

// ends cuts a list down to its first quarter and last three quarters of limit.
func ends(list []int, limit int) []int {
	if extra := len(list) - limit; extra > 0 {
		return slices.Delete(list, limit/4, limit/4+extra)
	}
	return list
}

// window returns what a switch opened: where the goroutine stopped, where it went
// on, and the first steps of others on its objects in between, or else their first step.
func (sel *selection) window(i, conflicts int) []int {
	stopped := sel.steps[i]
	end := sel.after(i, by(stopped.Goroutine))
	objects := []int{stopped.Object}
	if end < len(sel.steps) {
		objects = append(objects, sel.steps[end].Object)
	}
	var between []int
	for j := i + 1; j < end && len(between) <= conflicts; j++ {
		if object := sel.steps[j].Object; object != 0 && slices.Contains(objects, object) {
			between = append(between, j)
		}
	}
	if between == nil {
		between = []int{i + 1}
	}
	return append(between, i, end)
}

// splittingSwitches returns the first forced turns that part two steps on one object.
func (sel *selection) splittingSwitches() (found []int) {
	for _, i := range sel.find(func(s trace.Step) bool { return s.Switched }) {
		s := sel.steps[i]
		next := sel.after(i, by(s.Goroutine))
		if next < len(sel.steps) && s.Object != 0 && sel.steps[next].Object == s.Object && s.Op.Is(trace.Reads) && !sel.steps[next].Op.Is(trace.Reads) {
			found = append(found, i)
		}
		if len(found) == maxSwitches {
			break
		}
	}
	if found == nil {
		return ends(sel.find(func(s trace.Step) bool { return s.Switched }), 1)
	}
	return found
}

// showWaits shows where goroutines got stuck, and where others took what they need. It returns the former.
func (sel *selection) showWaits(f *trace.Failure) (stuck []int) {
	if f == nil || f.Kind == trace.Assertion {
		return nil
	}
	for _, w := range f.Waits[:min(len(f.Waits), maxWaits)] {
		i := sel.before(len(sel.steps), by(w.Goroutine))
		if i < 0 {
			continue
		}
		stuck = append(stuck, i)
		sel.show(i)
		for _, h := range w.Holders[:min(len(w.Holders), 2)] {
			sel.show(sel.before(len(sel.steps), func(s trace.Step) bool { return by(h.Goroutine)(s) && SiteOf(sel.trace, s.Site) == h.Since }))
		}
	}
	return stuck
}

// rankLogs returns the logs, the most telling first: those that share rare words
// with the failure's message, then the latest. It also says how many are
// at least half as telling as the first.
func (sel *selection) rankLogs(f *trace.Failure) (logs []int, telling int) {
	logs = sel.find(is(trace.OpLog))
	if f == nil || len(logs) <= firstLogs {
		return logs, len(logs)
	}
	wanted, counts := distinctWords(f.Message), map[string]int{}
	shared := make(map[int][]string, len(logs))
	for _, i := range logs {
		for _, word := range distinctWords(sel.steps[i].Text) {
			if _, ok := slices.BinarySearch(wanted, word); ok {
				counts[word]++
				shared[i] = append(shared[i], word)
			}
		}
	}
	score := func(i int) (sum float64) {
		for _, word := range shared[i] {
			sum += 1 / float64(counts[word])
		}
		return sum
	}
	slices.SortFunc(logs, func(a, b int) int { return cmp.Or(cmp.Compare(score(b), score(a)), b-a) })
	for telling < len(logs) && 2*score(logs[telling]) >= score(logs[0]) {
		telling++
	}
	return logs, telling
}

// distinctWords returns the words of a text, sorted.
func distinctWords(text string) []string {
	all := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,:;"'()[]=`, r) })
	slices.Sort(all)
	return slices.Compact(all)
}
