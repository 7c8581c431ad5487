package linear

import (
	"slices"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// This file adds to a trace that is finished.

// stepIndex returns where the step with a number stands, or -1 if the trace has left it out.
func stepIndex(t *trace.Trace, n int) int {
	if i, found := slices.BinarySearchFunc(t.Steps, n, func(s trace.Step, n int) int { return s.N - n }); found {
		return i
	}
	return -1
}

// annotate puts s after step s.N, and after what its goroutine noted at that step.
func annotate(t *trace.Trace, s trace.Step) {
	i, _ := slices.BinarySearchFunc(t.Steps, s.N, func(s trace.Step, n int) int { return s.N - n })
	for i < len(t.Steps) && t.Steps[i].N == s.N && t.Steps[i].Time <= s.Time && (t.Steps[i].Op != trace.OpExit || s.Goroutine == trace.World) {
		i++
	}
	t.Steps = slices.Insert(t.Steps, i, s)
}

// markFailure does for a late failure what the recorder does for any other. A report shows the steps that lead up to the mark.
func markFailure(result *sched.Result, at trace.Moment, goroutine int) {
	t, f := result.Trace, result.Failure
	if t == nil {
		return
	}
	t.Sites = append(t.Sites, f.Site)
	annotate(t, trace.Step{N: at.Step, Time: at.Time, Goroutine: goroutine, Op: trace.OpFail, Site: len(t.Sites) - 1, Text: string(f.Kind)})
	names := make([]string, len(t.Goroutines))
	for i := range names {
		names[i] = report.Who(t, i)
	}
	f.SetNames(names)
}
