package report

import (
	"fmt"
	"strings"

	"github.com/racelab/racelab/internal/model/trace"
)

const maxSourceWidth = 100

// Listing returns every step of a run, each with the line that source gives for its site.
func Listing(t *trace.Trace, source func(trace.Site) string) string {
	out := table{trace: t, lines: unlimited, width: unlimited}
	out.nameObjects(t.Steps)
	lastN := 0
	for _, s := range t.Steps {
		if gap := s.N - lastN - 1; gap > 0 && t.Omitted > 0 {
			out.remark("... %s not recorded", Count(gap, "step"))
		}
		lastN = s.N
		line := ""
		if site := SiteOf(t, s.Site); site.File != "" && s.Op != trace.OpLog && s.Op != trace.OpDraw {
			line = clip(Line(strings.TrimSpace(source(site))), maxSourceWidth)
		}
		out.add(s, line)
	}
	return out.String()
}

// Divergence returns the index of the first step at which two runs differ, or
// -1. It overlooks text other than a fault's, since a log line may hold an address.
func Divergence(a, b *trace.Trace) int {
	shared := min(len(a.Steps), len(b.Steps))
	for i := range shared {
		x, y := a.Steps[i], b.Steps[i]
		if x.Op != y.Op || x.Time != y.Time || x.Blocked != y.Blocked || Who(a, x.Goroutine) != Who(b, y.Goroutine) ||
			SiteOf(a, x.Site).String() != SiteOf(b, y.Site).String() || x.Op == trace.OpFault && x.Text != y.Text {
			return i
		}
	}
	if len(a.Steps) == len(b.Steps) {
		return -1
	}
	return shared
}

// FirstDifference describes the first step at which two runs part, or returns "" if none does.
func FirstDifference(a, b *trace.Trace) string {
	if a == nil || b == nil {
		return ""
	}
	i := Divergence(a, b)
	if i < 0 {
		// With the same schedule, a differing draw or message is the only clue.
		for i = 0; i < len(a.Steps) && a.Steps[i].Text == b.Steps[i].Text; i++ {
		}
		if i == len(a.Steps) {
			return ""
		}
	}
	longer := a
	if i == len(a.Steps) {
		longer = b
	}
	text := fmt.Sprintf("the runs first differ at step %d:", longer.Steps[i].N)
	if i > 0 {
		text += "\n    both:       " + describe(a, i-1)
	}
	return text + "\n    first run:  " + describe(a, i) + "\n    second run: " + describe(b, i)
}

func describe(t *trace.Trace, i int) string {
	if i >= len(t.Steps) {
		return "the run ends"
	}
	s := t.Steps[i]
	text := What(s)
	if who := Who(t, s.Goroutine); who != "" {
		text = who + ": " + text
	}
	if site := SiteOf(t, s.Site).String(); site != "" {
		text += " at " + site
	}
	if s.Blocked {
		text += ", waits"
	}
	if s.Time > 0 {
		text += fmt.Sprintf(" (time %v)", s.Time)
	}
	return clip(Line(text), maxStepWidth)
}
