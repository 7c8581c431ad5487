package linear

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// This file checks a history, and names the few calls that cannot all be true.

// The most that a message lists. The trace has the rest.
const (
	mostBlamed = 12
	mostFaults = 12
)

// Review implements sched.Reviewer. Calls on different keys cannot affect each other, so each key is checked alone.
func (r *recorder[Q]) Review(result *sched.Result) {
	var keys []string
	byKey := map[string][]call[Q]{}
	for _, c := range r.calls {
		if byKey[c.key] == nil {
			keys = append(keys, c.key)
		}
		byKey[c.key] = append(byKey[c.key], c)
	}
	fail := func(kind trace.Kind, variant, text string) {
		result.Failure = &trace.Failure{Kind: kind, Reason: trace.Asserted, Site: r.site, Detail: text, Cause: string(kind) + " " + r.site.String() + variant}
	}
	end := trace.Moment{Step: result.Steps, Time: result.Elapsed}
	defer func() {
		if thrown := recover(); thrown != nil {
			fail(trace.Panic, "", fmt.Sprint("panic in the history's model: ", thrown))
			markFailure(result, end, trace.World)
		}
	}()
	var tangled string
	for _, key := range keys {
		subject, calls := r.noun, byKey[key]
		if key != "" {
			subject = "key " + strconv.Quote(key)
		}
		switch r.decide(calls, new(fullBudget)) {
		case undecided:
			tangled = fmt.Sprintf("the history of %s could not be checked: its %s have too many orders. "+
				"Use fewer clients, more keys, or values that differ", subject, report.Count(len(calls), "call"))
		case illegal:
			fail(trace.Assertion, "", "the history of "+subject+" is not linearizable")
			if result.Trace != nil {
				r.blame(calls)
				tell(result, calls)
			}
			return
		}
	}
	if tangled != "" {
		fail(trace.Assertion, " undecided", tangled)
		markFailure(result, end, trace.World)
		result.Costly = true
	}
}

// decide leaves out the calls that say nothing and do nothing.
func (r *recorder[Q]) decide(calls []call[Q], b *budget) verdict {
	return r.judge(slices.DeleteFunc(slices.Clone(calls), func(c call[Q]) bool { return c.void || !c.sure && !c.asked.writes() }), b)
}

// blame leaves only a few calls sure, and the history still illegal. It would
// prove nothing to drop a write, since whoever read that value would then look wrong.
// So a call is doubted instead, as if its answer had been lost.
func (r *recorder[Q]) blame(calls []call[Q]) {
	left := 2 * fullBudget
	illegalWithout := func(doubted []int, horizon int) bool {
		trial := slices.Clone(calls)
		for _, i := range doubted {
			trial[i].sure = false
		}
		share := min(left, fullBudget/8)
		left -= share
		defer func() { left += share }()
		return share > 0 && r.decide(trial[:horizon], &share) == illegal
	}
	doubt := func(doubted []int) {
		for _, i := range doubted {
			calls[i].sure = false
		}
	}

	// First the earliest answer that was wrong. What began after it does not matter.
	var answers []int
	for i, c := range calls {
		if c.sure {
			answers = append(answers, i)
		}
	}
	slices.SortFunc(answers, func(a, b int) int { return calls[a].end.Order - calls[b].end.Order })
	begunBy := func(i int) int {
		return sort.Search(len(calls), func(j int) bool { return calls[j].begin.Order > calls[i].end.Order })
	}
	last := sort.Search(len(answers)-1, func(n int) bool { return illegalWithout(answers[n+1:], begunBy(answers[n])) })
	doubt(answers[last+1:])
	horizon := begunBy(answers[last])

	// Then whatever else can go, the oldest first. Reads go before writes, which say more.
	var halve func(some []int)
	halve = func(some []int) {
		switch {
		case len(some) == 0:
		case illegalWithout(some, horizon):
			doubt(some)
		case len(some) > 1:
			halve(some[:len(some)/2])
			halve(some[len(some)/2:])
		}
	}
	for _, writes := range []bool{false, true} {
		halve(slices.DeleteFunc(slices.Clone(answers[:last]), func(i int) bool { return calls[i].asked.writes() != writes }))
	}
}

// tell adds the calls to the trace, and those that are still sure to the failure's message.
func tell[Q question](result *sched.Result, calls []call[Q]) {
	t := result.Trace
	var blamed []trace.Call
	for _, c := range calls {
		told := trace.Call{Goroutine: c.task.ID, Begin: c.begin, End: c.end, Blamed: c.sure}
		told.Text, told.Result = c.asked.describe()
		switch {
		case c.err != nil:
			told.Result = fmt.Sprint("fails: ", c.err)
		case !c.answered:
			told.Result = "never returns"
		}
		if t.Calls = append(t.Calls, told); c.sure {
			blamed = append(blamed, told)
		}
	}
	heading := "These calls cannot all be true:"
	if len(blamed) == 1 {
		heading = "No call explains this result:"
	}
	shown := blamed[max(len(blamed)-mostBlamed, 0):]
	last := slices.MaxFunc(shown, func(a, b trace.Call) int { return a.End.Order - b.End.Order })
	result.Failure.Detail += "\n  " + heading + "\n" + timeline(t, shown, last.End)
	if hidden := len(blamed) - len(shown); hidden > 0 {
		result.Failure.Detail += "\n  and " + report.Count(hidden, "earlier call")
	}
	for _, c := range shown {
		annotate(t, trace.Step{N: c.End.Step, Time: c.End.Time, Goroutine: c.Goroutine, Op: trace.OpLog, Text: strings.TrimSpace(c.Text + " " + c.Result)})
	}
	markFailure(result, last.End, last.Goroutine)
}

// timeline lists calls, and the faults from the first of them up to a moment.
func timeline(t *trace.Trace, calls []trace.Call, until trace.Moment) string {
	type entry struct {
		step int
		row  []string
	}
	var entries, faults []entry
	for _, c := range calls {
		steps := fmt.Sprintf("%d-%d", c.Begin.Step, c.End.Step)
		entries = append(entries, entry{c.Begin.Step, []string{instant(c.Begin.Time), instant(c.End.Time), steps, report.Who(t, c.Goroutine), c.Text + " " + c.Result}})
	}
	for _, s := range t.Steps {
		if s.Op == trace.OpFault && !s.Minor && s.N >= calls[0].Begin.Step && s.N <= until.Step && s.Time <= until.Time {
			name, _, _ := strings.Cut(s.Text, "\n")
			faults = append(faults, entry{s.N, []string{instant(s.Time), "", strconv.Itoa(s.N), "", "fault: " + name}})
		}
	}
	if hidden := len(faults) - mostFaults; hidden > 0 {
		faults[mostFaults-1].row[4] = "and " + report.Count(hidden+1, "more fault")
		faults = faults[:mostFaults]
	}
	entries = append(faults, entries...)
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.step, b.step) })
	rows := [][]string{{"began", "returned", "steps", "client", "call"}}
	for _, e := range entries {
		rows = append(rows, e.row)
	}
	return align(rows)
}

func instant(d time.Duration) string { return d.Round(time.Microsecond).String() }
