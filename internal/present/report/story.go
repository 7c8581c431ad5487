package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/depend"
)

// This file writes the few lines that tell a long run: its faults and, between
// nodes, the replies and the preemptions that matter, in order.

const (
	maxStoryReplies = 2 // that came of lost changes
	maxMinorLines   = 3
	longStory       = 2000 // steps, among which a log is hard to find
)

// An entry is one event of a story. Its text may have details on further lines.
type entry struct {
	index int // among the selection's steps
	text  string
}

// story returns the lines, under their label. Faults that befell a single packet or write come last, and are counted.
func (sel *selection) story(f *trace.Failure) []string {
	entries := sel.faultEntries()
	label := "faults:"
	if slices.ContainsFunc(sel.trace.Goroutines, func(g trace.Goroutine) bool { return g.Node != "" }) {
		calls := sel.replyEntries(f)
		if len(calls) == 0 {
			calls = sel.logEntries(f)
		}
		if others := append(sel.preemptionEntries(), calls...); len(others) > 0 {
			entries, label = append(entries, others...), "story:"
		}
	}
	for _, i := range sel.find(isCertain) {
		entries = append(entries, sel.entryAt(i, trace.Certain))
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.index, b.index) })
	var list []string
	for _, e := range append(entries, sel.minorEntries()...) {
		list = append(list, strings.Split(e.text, "\n")...)
	}
	return labelled(label, list)
}

func isCertain(s trace.Step) bool { return s.Op == trace.OpLog && s.Text == trace.Certain }

func (sel *selection) entryAt(i int, text string) entry {
	return entry{i, fmt.Sprintf("%9s  %s", moment(sel.steps[i].Time), clip(Line(text), maxStepWidth))}
}

// preemptionEntries returns none for a run that has many, since nothing says which of those matter.
func (sel *selection) preemptionEntries() (entries []entry) {
	preempted := sel.find(func(s trace.Step) bool { return s.Preempted })
	if len(preempted) > surePreemptions {
		return nil
	}
	for _, i := range preempted {
		s := sel.steps[i]
		text := Who(sel.trace, s.Goroutine) + " is preempted"
		if next := Where(sel.trace, s.Before, s.BeforeFrom); next != "" {
			text += " before " + next
		}
		entries = append(entries, sel.entryAt(i, text))
	}
	return entries
}

// replyEntries returns the last replies that came of lost changes, or else the last before a crash, and the last that the failing goroutine had.
func (sel *selection) replyEntries(f *trace.Failure) (entries []entry) {
	var replies []int
	for _, loss := range sel.losses {
		if loss.Reply != depend.None {
			replies = append(replies, loss.Reply)
		}
	}
	slices.Sort(replies)
	replies = slices.Compact(replies)
	replies = replies[max(len(replies)-maxStoryReplies, 0):]
	if len(replies) == 0 {
		if last := sel.replyBeforeCrash(); last != depend.None {
			replies = append(replies, last)
		}
	}
	if last := sel.lastReply(f); last != depend.None && !slices.Contains(replies, last) {
		replies = append(replies, last)
	}
	for _, row := range replies {
		if i := sel.indexOf(row); i >= 0 {
			entries = append(entries, sel.entryAt(i, sel.steps[i].Text))
		}
	}
	return entries
}

// logEntries returns the log that says most about a long run's assertion, for want of a message with a name.
func (sel *selection) logEntries(f *trace.Failure) []entry {
	if f == nil || f.Kind != trace.Assertion || len(sel.trace.Calls) > 0 || len(sel.trace.Steps) < longStory {
		return nil
	}
	logs, _ := sel.rankLogs(f)
	if len(logs) <= firstLogs { // so few are not ranked
		slices.Reverse(logs)
	}
	for _, i := range logs {
		if s := sel.steps[i]; s.Site != 0 { // the engine's own have none
			return []entry{sel.entryAt(i, "log: "+s.Text)}
		}
	}
	return nil
}

// replyBeforeCrash returns the row of the last reply with a name that the last node to crash had sent to the test.
func (sel *selection) replyBeforeCrash() int {
	const crash = "crash "
	i := sel.before(len(sel.steps), func(s trace.Step) bool { return s.Op == trace.OpFault && strings.HasPrefix(s.Text, crash) })
	if i < 0 {
		return depend.None
	}
	node, _, _ := strings.Cut(strings.TrimPrefix(sel.steps[i].Text, crash), "\n")
	i = sel.before(i, func(s trace.Step) bool {
		return s.Op == trace.OpMessage && s.Answers != 0 && hasName(s) && strings.HasPrefix(s.Text, node+" -> test: ")
	})
	if i < 0 {
		return depend.None
	}
	return sel.rows[i]
}

// hasName reports whether a message's text is more than its size.
func hasName(message trace.Step) bool { return strings.HasSuffix(message.Text, ")") }

// lastReply returns the row of the reply that ended the last wait before an assertion, if it has a name. A history names its own calls.
func (sel *selection) lastReply(f *trace.Failure) int {
	if f == nil || f.Kind != trace.Assertion || len(sel.trace.Calls) > 0 || len(sel.find(is(trace.OpMessage))) == 0 {
		return depend.None
	}
	row := sel.graph().LastReply()
	if row == depend.None || !hasName(sel.trace.Steps[row]) {
		return depend.None
	}
	return row
}

// noteAcknowledgements adds to each loss the steps that it undid, and what had been said because of them.
func (sel *selection) noteAcknowledgements() {
	all := sel.trace.Steps
	for losses := sel.losses; len(losses) > 0; {
		fault, count := losses[0].Fault, 0
		var changes, replies []int
		for ; count < len(losses) && losses[count].Fault == fault; count++ {
			changes = append(changes, all[losses[count].Change].N)
			if reply := losses[count].Reply; reply != depend.None {
				replies = append(replies, reply)
			}
		}
		losses = losses[count:]
		slices.Sort(replies)
		replies = slices.Compact(replies)
		text := fmt.Sprint("that was step ", changes[0])
		if first, last := slices.Min(changes), slices.Max(changes); first != last {
			text = fmt.Sprintf("that was from step %d to step %d", first, last)
		}
		if len(replies) > 0 {
			text += ", which led to the reply " + all[replies[len(replies)-1]].Text
		}
		if earlier := len(replies) - 1; earlier > 0 {
			text += " and " + Number(earlier) + " more"
		}
		if i := sel.indexOf(fault); i >= 0 {
			sel.steps[i].Text += "\n" + text
		}
	}
}
