package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/model/trace"
)

const (
	maxFaultLines  = 12 // above this, not counting losses, faults of the same name share a line
	maxFaultTimes  = 4  // on such a line
	maxDetailWidth = 110
	maxWaitLines   = 6
)

func isFault(s trace.Step) bool { return s.Op == trace.OpFault || s.Op == trace.OpStall }

// faultEntries names every fault that is not minor. One that ends another shares its line.
func (sel *selection) faultEntries() (entries []entry) {
	faults := sel.find(func(s trace.Step) bool { return isFault(s) && !s.Minor })
	if len(faults) > maxFaultLines+len(sel.find(isLoss)) {
		return sel.groupFaults(faults, func(text string) string { return text })
	}
	told := map[int]bool{}
	for n, i := range faults {
		if told[i] {
			continue
		}
		text := sel.steps[i].Text
		next := func(names ...string) int {
			for later := n + 1; later < len(faults) && len(names) > 0; later++ {
				if slices.Contains(names, sel.steps[faults[later]].Text) {
					return faults[later]
				}
			}
			return -1
		}
		if node, ok := strings.CutSuffix(text, " loses power"); ok {
			if crash := next("crash " + node); crash >= 0 && sel.steps[crash].N == sel.steps[i].N {
				told[crash] = true
			}
		}
		if end := next(endings(text)...); end >= 0 {
			told[end] = true
			text += fmt.Sprintf("; %s at %s", sel.steps[end].Text, moment(sel.steps[end].Time))
		}
		entries = append(entries, sel.describeFaults([]int{i}, text))
	}
	return entries
}

func isLoss(s trace.Step) bool { return s.Op == trace.OpFault && s.File != nil }

// endings returns the faults that undo one.
func endings(fault string) []string {
	if node, ok := strings.CutSuffix(fault, " loses power"); ok {
		return []string{"restart " + node}
	}
	if node, ok := strings.CutSuffix(fault, " starts losing packets"); ok {
		return []string{node + " stops losing packets"}
	}
	if lookups, ok := strings.CutSuffix(fault, " start failing"); ok {
		return []string{lookups + " stop failing"}
	}
	if clock, jump, ok := strings.Cut(fault, " jumps by "); ok {
		return []string{clock + " jumps by " + strings.TrimPrefix("-"+jump, "--")}
	}
	switch verb, object, _ := strings.Cut(fault, " "); verb {
	case "crash":
		return []string{"restart " + object}
	case "pause":
		return []string{"resume " + object}
	case "partition", "clog":
		return []string{"heal " + object, "heal the network"}
	}
	return nil
}

// minorEntries counts the faults that befell a single packet or write: by link, if there are few.
func (sel *selection) minorEntries() []entry {
	minor := sel.find(func(s trace.Step) bool { return s.Minor })
	if entries := sel.groupFaults(minor, func(text string) string { return text }); len(entries) <= maxMinorLines {
		return entries
	}
	return sel.groupFaults(minor, func(text string) string { return text[strings.LastIndex(text, ": ")+1:] })
}

// groupFaults gives an entry to each name, in order of first time.
func (sel *selection) groupFaults(faults []int, nameOf func(text string) string) (entries []entry) {
	var names []string
	groups := map[string][]int{}
	for _, i := range faults {
		name := nameOf(sel.steps[i].Text)
		if groups[name] == nil {
			names = append(names, name)
		}
		groups[name] = append(groups[name], i)
	}
	for _, name := range names {
		entries = append(entries, sel.describeFaults(groups[name], name))
	}
	return entries
}

func (sel *selection) describeFaults(alike []int, text string) entry {
	name, details, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if sel.steps[alike[0]].Op == trace.OpStall {
		name = "a stall ends"
	}
	e := sel.entryAt(alike[0], name)
	if len(alike) > maxFaultTimes {
		e.text += fmt.Sprintf(", %s up to %s", Count(len(alike), "time"), moment(sel.steps[alike[len(alike)-1]].Time))
		return e
	}
	for n, i := range alike[1:] {
		if n == 0 {
			e.text += ", again at"
		}
		e.text += " " + moment(sel.steps[i].Time)
	}
	for _, line := range packDetails(details) {
		e.text += fmt.Sprintf("\n%13s%s", "", line)
	}
	return e
}

// packDetails joins a fault's further lines, as long as they fit on one.
func packDetails(details string) (packed []string) {
	if details == "" {
		return nil
	}
	for _, line := range lines(details, maxStepLines, maxMessageWidth) {
		if last := len(packed) - 1; last >= 0 && len(packed[last])+len(line) < maxDetailWidth {
			packed[last] += "; " + line
		} else {
			packed = append(packed, line)
		}
	}
	return packed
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
