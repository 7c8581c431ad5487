package viewer

import (
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// mostCalls is how many calls the page draws beside those that are blamed: the ones that began last before the failure.
const mostCalls = 500

// A span is a call of a failed history, as the page draws it.
type span struct {
	Client, Text string
	Begin, End   trace.Moment
	Blamed       bool
}

func spansOf(t *trace.Trace) (spans []span) {
	failure := 0
	for _, c := range t.Calls {
		if c.Blamed {
			failure = max(failure, c.Begin.Order, c.End.Order)
		}
	}
	others := 0
	for _, c := range slices.Backward(t.Calls) {
		if !c.Blamed {
			if c.Begin.Order > failure || others == mostCalls {
				continue
			}
			others++
		}
		text := report.Line(strings.TrimSpace(c.Text + " " + c.Result))
		spans = append(spans, span{report.Line(report.Who(t, c.Goroutine)), text, c.Begin, c.End, c.Blamed})
	}
	slices.Reverse(spans)
	return spans
}
