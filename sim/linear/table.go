package linear

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// This file words what is wrong with an object's calls.

// Review implements sched.Reviewer.
func (r *run) Review(result *sched.Result) {
	if r.finding != nil {
		result.Failure = r.failure()
		markFailure(result, trace.Moment{Step: result.Steps, Time: result.Elapsed}, trace.World)
	}
	f := result.Failure
	if f == nil || result.Trace == nil || len(r.calls) == 0 {
		return
	}
	for _, c := range r.calls {
		call := trace.Call{Goroutine: c.task.ID, Text: r.describe(c.request), Result: c.describe(), Begin: c.begin, End: c.end, Blamed: r.finding != nil}
		result.Trace.Calls = append(result.Trace.Calls, call)
		if i := stepIndex(result.Trace, c.begin.Step); i >= 0 && result.Trace.Steps[i].Op == trace.OpInvoke {
			result.Trace.Steps[i].Text = call.Text
		}
	}
	if f.Detail != "" { // also of a failure that ended the run by itself, such as a fatal error
		f.Detail += "\n\n" + r.table() + "\n"
	}
	if r.finding != nil {
		f.Detail += "\n  " + r.explain()
	}
}

func (r *run) describe(q request) string { return fmt.Sprintf("%s(%d)", r.object.names[q.op], q.arg) }

func (o *outcome) describe() string {
	switch {
	case o.ending == pending:
		return "never returns"
	case o.ending == panicked:
		return "panics: " + o.text
	case o.text == "nil":
		return ""
	}
	return "= " + o.text
}

func (r *run) failure() *trace.Failure {
	found := r.finding
	f := &trace.Failure{Kind: trace.Assertion, Reason: trace.Asserted, Site: r.site, Detail: "not linearizable: no order of these calls, one at a time, gives these results"}
	cause := "of linear.Check" // with no line, since Replay is called from another
	switch c := found.culprit; {
	case c == nil:
		f.Detail, cause = "the function that makes the object or its model panicked or blocked, when called again", "in the constructor"
	case found.varies:
		f.Detail, cause = "these calls cannot be checked: in the same order, one at a time, their results vary", "of results that vary"
	case c.ending == panicked:
		stack := c.stack.FromFirstPanic()
		f.Kind, f.Site, f.Stack = trace.Panic, cmp.Or(stack.UserSite().Site, r.site), stack.Visible()
		f.Detail, cause = "panic: "+c.text+", which no order of these calls, one at a time, explains", f.Site.String()
	case found.deadlocked:
		f.Kind, f.Waits, f.Detail = trace.Deadlock, r.waits, "deadlock: a call waits for a mutex that no operation releases"
	case c.ending == pending:
		f.Kind, f.Waits, f.Detail = trace.Deadlock, r.waits, "a call never returns, which no order of these calls, one at a time, explains"
		if c.spins {
			f.Kind = trace.Livelock
		}
	}
	f.Cause = string(f.Kind) + " " + cause
	return f
}

func (r *run) explain() string {
	found := r.finding
	switch {
	case found.varies:
		return "Return nothing that depends on chance, the date, a map's order or an earlier object."
	case found.culprit == nil || found.deadlocked:
		return "The object does the same one call at a time."
	}
	c := found.culprit
	return report.Line(fmt.Sprintf("In the order that gets furthest, %s of %s %s.",
		r.describe(c.request), laneNames[c.lane], cmp.Or(found.instead.describe(), "= nil")))
}

// table has a column for each lane, and time runs down it. A call that others overlap has a row for each end.
func (r *run) table() string {
	var used []lane
	for _, c := range r.calls {
		if !slices.Contains(used, c.lane) {
			used = append(used, c.lane)
		}
	}

	var rows [][]string
	addRow := func(cell func(lane) string) {
		var row []string
		for _, l := range used {
			row = append(row, cell(l))
		}
		rows = append(rows, row)
	}
	addRow(func(l lane) string { return laneNames[l] })
	var open [lanes]string
	for order := 1; order <= int(r.moments); order++ {
		c := r.calls[slices.IndexFunc(r.calls, func(c *invocation) bool { return c.begin.Order == order || c.end.Order == order })]
		text, then := r.describe(c.request), "|"
		switch c.end.Order {
		case order:
			text, then = cmp.Or(c.describe(), "returns"), ""
		case order + 1:
			text, then = text+" "+c.describe(), ""
			order++
		}
		open[c.lane] = text
		addRow(func(l lane) string { return open[l] })
		open[c.lane] = then
	}
	if slices.Contains(open[:], "|") {
		addRow(func(l lane) string { return strings.Replace(open[l], "|", "never returns", 1) })
	}
	return align(rows)
}

// mostCell keeps one long result from pushing the other columns off the screen.
const mostCell = 80

// align lays out rows in indented columns.
func align(rows [][]string) string {
	var text strings.Builder
	out := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			cell := []rune(report.Line(strings.TrimSpace(cell)))
			if len(cell) > mostCell { // the end of a list is what tells it from the last
				cell = slices.Concat(cell[:mostCell/2], []rune("..."), cell[len(cell)-mostCell/2:])
			}
			_, _ = fmt.Fprint(out, string(cell), "\t")
		}
		_, _ = fmt.Fprintln(out)
	}
	_ = out.Flush() // a Builder never fails
	var lines []string
	for line := range strings.Lines(text.String()) {
		lines = append(lines, "  "+strings.TrimRight(line, " \n"))
	}
	return strings.Join(lines, "\n")
}
