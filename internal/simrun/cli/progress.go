package cli

import (
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
)

const (
	plainInterval = 5 * time.Second
	eraseLine     = "\r\x1b[K"
)

// A meter shows progress: one line rewritten on a terminal, a line now and then elsewhere.
type meter struct {
	out     io.Writer
	width   int // 0 unless out is a terminal
	lastRow time.Time
}

func newMeter(out io.Writer) *meter {
	m := &meter{out: out, lastRow: time.Now()}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd())) {
		if m.width, _, _ = term.GetSize(int(file.Fd())); m.width < 20 {
			m.width = 80
		}
	}
	return m
}

func (m *meter) show(text string) {
	text = report.Line(text)
	switch {
	case m.width > 0:
		// A line that wraps cannot be erased.
		runes := []rune(text)
		_, _ = fmt.Fprint(m.out, eraseLine, string(runes[:min(len(runes), m.width-1)]))
	case time.Since(m.lastRow) >= plainInterval:
		_, _ = fmt.Fprintln(m.out, text)
		m.lastRow = time.Now()
	}
}

// clear erases the line, whichever meter showed it.
func (m *meter) clear() {
	if m.width > 0 {
		_, _ = fmt.Fprint(m.out, eraseLine)
	}
}

// sum adds up the simulations of a test that has several.
func sum(a, b protocol.Stats) protocol.Stats {
	lastGrowth := a.LastGrowth
	if b.LastGrowth > 0 {
		lastGrowth = a.Runs + b.LastGrowth
	}
	return protocol.Stats{
		Runs: a.Runs + b.Runs, Discarded: a.Discarded + b.Discarded, Distinct: a.Distinct + b.Distinct,
		Elapsed: a.Elapsed + b.Elapsed, Coverage: a.With(b.Coverage),
		Conditions: sumByName(a.Conditions, b.Conditions), Endings: sumByName(a.Endings, b.Endings),
		Features: a.Features + b.Features, LastGrowth: lastGrowth,
		Parallel: a.Parallel || b.Parallel, Choiceless: a.Choiceless || b.Choiceless,
		Settled: a.Settled || b.Settled, Saturated: a.Saturated || b.Saturated,
		Exhausted: (a.Exhausted || a.Runs == 0) && (b.Exhausted || b.Runs == 0) && a.Runs+b.Runs > 0,
	}
}

func sumByName(a, b map[string]int) map[string]int {
	total := map[string]int{}
	maps.Copy(total, a)
	for name, runs := range b {
		total[name] += runs
	}
	return total
}

func describeStats(s protocol.Stats, failures int) string {
	parts := []string{report.Count(s.Runs, "run")}
	if s.Elapsed > 0 {
		parts[0] += fmt.Sprintf(" (%s/s)", report.Number(int(float64(s.Runs)/s.Elapsed.Seconds())))
	}
	if failures > 0 {
		parts = append(parts, report.Count(failures, "failure"))
	}
	if s.Exhausted {
		parts = append(parts, "every schedule tried")
	} else {
		parts = append(parts, report.Distinct(s))
	}
	if growth := report.Growth(s); growth != "" {
		parts = append(parts, growth)
	}
	if len(s.Conditions) > 0 {
		reached := 0
		for _, runs := range s.Conditions {
			reached += min(runs, 1)
		}
		parts = append(parts, fmt.Sprintf("%d of %s reached", reached, report.Count(len(s.Conditions), "condition")))
	}
	if s.Discarded > 0 {
		parts = append(parts, report.Number(s.Discarded)+" discarded")
	}
	return strings.Join(parts, ", ")
}
