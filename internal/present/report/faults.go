package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/model/trace"
)

const (
	maxFaultLines = 12 // above this, faults of the same name share a line
	maxFaultTimes = 4  // on such a line
	maxMinorLines = 3
	maxWaitLines  = 6
)

func isFault(s trace.Step) bool { return s.Op == trace.OpFault || s.Op == trace.OpStall }

// faultList names every fault among the steps, in virtual time. Those that befell
// a single packet or write come last, and are counted.
func faultList(steps []trace.Step) []string {
	var major, minor []trace.Step
	for _, s := range steps {
		switch {
		case s.Minor:
			minor = append(minor, s)
		case isFault(s):
			major = append(major, s)
		}
	}
	var list []string
	if len(major) > maxFaultLines {
		list = groupFaults(major)
	} else {
		for _, s := range major {
			list = append(list, describeFaults([]trace.Step{s}))
		}
	}
	rest := groupFaults(minor)
	if len(rest) > maxMinorLines {
		rest = groupFaults(withoutLinks(minor))
	}
	var lines []string
	for _, entry := range append(list, rest...) {
		lines = append(lines, strings.Split(entry, "\n")...)
	}
	return labelled("faults:", lines)
}

// withoutLinks turns "a -> b: write split" into "write split".
func withoutLinks(faults []trace.Step) []trace.Step {
	for i, s := range faults {
		faults[i].Text = s.Text[strings.LastIndex(s.Text, ": ")+1:]
	}
	return faults
}

// groupFaults gives a line to each name, in order of first time.
func groupFaults(faults []trace.Step) (list []string) {
	var names []string
	groups := map[string][]trace.Step{}
	for _, s := range faults {
		if groups[s.Text] == nil {
			names = append(names, s.Text)
		}
		groups[s.Text] = append(groups[s.Text], s)
	}
	for _, name := range names {
		list = append(list, describeFaults(groups[name]))
	}
	return list
}

func describeFaults(alike []trace.Step) string {
	name, details, _ := strings.Cut(strings.TrimSpace(alike[0].Text), "\n")
	if alike[0].Op == trace.OpStall {
		name = "a stall ends"
	}
	text := fmt.Sprintf("%9s  %s", moment(alike[0].Time), clip(Line(name), maxStepWidth))
	if len(alike) > maxFaultTimes {
		return fmt.Sprintf("%s, %s up to %s", text, Count(len(alike), "time"), moment(alike[len(alike)-1].Time))
	}
	for i, s := range alike[1:] {
		if i == 0 {
			text += ", again at"
		}
		text += " " + moment(s.Time)
	}
	if details != "" {
		text += fmt.Sprintf("\n%13s%s", "", clip(Line(strings.ReplaceAll(details, "\n", "; ")), maxStepWidth))
	}
	return text
}

// moment keeps milliseconds, or microseconds in a run's first second.
func moment(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Microsecond).String()
	}
	return d.Round(time.Millisecond).String()
}

// waitList says who waited for what when an assertion failed. Goroutines that wait alike share a line.
func waitList(t *trace.Trace, f *trace.Failure) []string {
	if f == nil || f.Kind != trace.Assertion { // the others have it in their message
		return nil
	}
	var list []string
	more := f.Unlisted
	for i, w := range f.Waits {
		if i >= maxWaitLines-1 {
			more += 1 + w.Alike
			continue
		}
		w.Name = Who(t, w.Goroutine)
		text := wordWait(w, f.Kind)
		if w.Alike > 0 {
			text += fmt.Sprintf(", like %d more", w.Alike)
		}
		list = append(list, clip(Line(text), maxStepWidth))
	}
	if more > 0 {
		list = append(list, "and "+Count(more, "other goroutine"))
	}
	return labelled("waiting:", list)
}

// labelled puts a label before the first line, and lines the rest up with that.
func labelled(label string, list []string) []string {
	for i, line := range list {
		list[i] = fmt.Sprintf("%-9s %s", label, line)
		label = ""
	}
	return list
}
