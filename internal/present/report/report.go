// Package report turns a recorded run into text for a terminal. Whatever came
// from a user is escaped, and a failure's report is short however long its run.
package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

const (
	storyLines      = 40 // a screen; a long message or list of faults may go past it
	leastRoom       = 16 // for the steps
	maxLeadingLines = 4  // of a message, above a story
	maxMessageLines = 80 // room for a race report with both stacks
	maxMessageWidth = 1000
	maxStackFrames  = 12
	maxDrawsWidth   = 100 // longer draws go among the steps
)

// Failure returns the report that go test prints: the story, how the failure
// was found, notes, and the commands that replay it. It has no final newline.
func Failure(o *protocol.Outcome) string {
	return join(tell(o, history(o)), adoptedFacts(o), Notes(o), Commands(o))
}

// Story returns the message, the draws and the steps that matter. It holds no
// run number, path or command, so it stays the same from one search to the next.
func Story(o *protocol.Outcome) string {
	if o.Trace == nil { // a verdict on many runs, not on one
		return Verdict(o.Failure)
	}
	return tell(o, interference(o.Script, 0, 0))
}

func tell(o *protocol.Outcome, facts []string) string {
	if o.Trace == nil {
		return join(Verdict(o.Failure), strings.Join(facts, "; "))
	}
	head, sel := compose(o, facts)
	steps := sel.render()
	if steps == "" {
		return head
	}
	return head + "\n\n" + steps
}

// compose returns the lines above the table, and the steps that fit below them.
func compose(o *protocol.Outcome, facts []string) (head string, steps *selection) {
	draws, fit := drawSummary(o.Trace)
	if fit {
		facts = append(facts, draws...)
	}
	facts = append(facts, forcedTurns(o.Trace, o.Failure)...)
	sel := newSelection(o.Trace, o.Failure, !fit).withLosses()
	var story []string
	if len(sel.steps) > wholeRun {
		story = sel.story(o.Failure)
	}
	// A long message would push the story off the first lines, unless it is a history's, which tells its own.
	verdict, below := Verdict(o.Failure), ""
	if len(story) > 0 && strings.Count(verdict, "\n") >= maxLeadingLines && len(o.Trace.Calls) == 0 {
		verdict, below = Headline(o.Failure), "in full:  "+strings.TrimSpace(indent(verdict, "          "))
	}
	head = join(verdict, strings.Join(facts, "; "), join(story...), below, doubts(o.Failure))
	head = join(append([]string{head}, waitList(o.Trace, o.Failure)...)...)
	room := max(storyLines-strings.Count(head+"\n\n", "\n")-1, leastRoom) // one line heads the table
	return head, sel.excerpt(o.Failure, room)
}

// Verdict returns the failure's message, with its site and stack.
func Verdict(f *trace.Failure) string {
	if f == nil {
		return "the run passed"
	}
	out := lines(message(f), maxMessageLines, maxMessageWidth)
	// Later lines must not read as the report's own.
	if slices.ContainsFunc(out[1:], func(line string) bool { return line != "" && line[0] != ' ' }) {
		out = []string{out[0], indent(strings.Join(out[1:], "\n"), "  ")}
	}
	for i, frame := range f.Stack {
		if i == maxStackFrames {
			out = append(out, "    ... "+Count(len(f.Stack)-i, "more frame"))
			break
		}
		out = append(out, Line(fmt.Sprintf("    at %s (%s)", ShortFunc(frame.Func), frame)))
	}
	return strings.Join(out, "\n")
}

// Headline returns the first line of the verdict.
func Headline(f *trace.Failure) string {
	first, _, _ := strings.Cut(Verdict(f), "\n")
	return clip(first, 200)
}

// message puts the site and the kind before the text, unless its first line has them.
func message(f *trace.Failure) string {
	text := strings.TrimLeft(f.Message, "\r\n")
	first, _, _ := strings.Cut(text, "\n")
	if f.Kind != trace.Assertion && !strings.Contains(strings.ToLower(first), string(f.Kind)) {
		text = string(f.Kind) + ": " + text
	}
	if site := f.Site.String(); site != "" && !strings.Contains(first, site) {
		text = site + ": " + text
	}
	return text
}

// ShortFunc drops the folders from a function's package path.
func ShortFunc(name string) string {
	path, _, _ := strings.Cut(name, "[")
	return name[strings.LastIndex(path, "/")+1:]
}

// Notes returns the outcome's notes, each under its label.
func Notes(o *protocol.Outcome) string {
	var out []string
	for _, note := range o.Notes {
		out = append(out, "note:     "+strings.Join(lines(note, maxMessageLines, maxMessageWidth), "\n          "))
	}
	return strings.Join(out, "\n")
}

// interference says what the engine did to the run, and what it had done before shrinking.
func interference(s choice.Script, preemptionsWas, faultsWas int) []string {
	var shrunk, kept, facts []string
	add := func(noun string, was, now int) {
		if was > now {
			shrunk = append(shrunk, fmt.Sprintf("from %s to %d", Count(was, noun), now))
		} else if now > 0 {
			kept = append(kept, Count(now, noun))
		}
	}
	add("preemption", preemptionsWas, s.Preemptions())
	add("fault", faultsWas, s.Faults())
	add("stall", 0, s.Count(func(k choice.Kind) bool { return k == choice.Stall }))
	if len(shrunk) > 0 {
		facts = append(facts, "shrunk "+strings.Join(shrunk, " and "))
	}
	if len(kept) > 0 {
		facts = append(facts, strings.Join(kept, ", "))
	}
	if len(facts) == 0 {
		return []string{"no preemptions"}
	}
	return facts
}

// history says how the failure was found and shrunk.
func history(o *protocol.Outcome) []string {
	var facts []string
	if o.Run > 0 {
		facts = append(facts, fmt.Sprint("found in run ", o.Run))
	}
	switch {
	case o.Trace == nil:
		return facts
	case o.Shrunk:
		return append(facts, interference(o.Script, o.PreemptionsWas, o.FaultsWas)...)
	}
	return append(facts, interference(o.Script, 0, 0)...)
}

// forcedTurns counts the switches that were not the search's choice, since a failure may need those too.
func forcedTurns(t *trace.Trace, f *trace.Failure) []string {
	sel := newSelection(t, f, false)
	if n := len(sel.find(func(s trace.Step) bool { return s.Switched })); n > 0 {
		return []string{Count(n, forcedTurn)}
	}
	return nil
}

// drawSummary returns rapid's draws, and whether they fit on one line.
func drawSummary(t *trace.Trace) (draws []string, fit bool) {
	width := 0
	for _, s := range t.Steps {
		if s.Op != trace.OpDraw {
			continue
		}
		if width += len(s.Text) + len("; "); width > maxDrawsWidth {
			return nil, false
		}
		draws = append(draws, Line(s.Text))
	}
	return draws, true
}

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n")
}
