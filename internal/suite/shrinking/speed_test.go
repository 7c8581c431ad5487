package shrinking

import (
	"slices"
	"testing"

	"github.com/racelab/racelab/bench/zoo"
	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/search/shrink"
)

type panicking struct{}

func (panicking) Errorf(format string, _ ...any) { panic(format) }

// BenchmarkShrink shrinks one failure of some zoo programs. It needs RACELAB_BENCH=1.
func BenchmarkShrink(b *testing.B) {
	if twin.Err() != nil {
		b.Skip("set RACELAB_BENCH=1")
	}
	for _, bug := range zoo.All() {
		if !slices.Contains([]string{"transfer", "drain-latch", "latch-beside-traffic", "flip-in-a-crowd"}, bug.Name) {
			continue
		}
		b.Run(bug.Name, func(b *testing.B) {
			p := &program{body: func() { bug.Program(panicking{}, false) }}
			failing := p.failing(b, false)
			var best shrink.Attempt
			for b.Loop() {
				p.runs = 0
				best = shrink.Shrink(b.Context(), p, failing, shrink.Aids{})
			}
			b.ReportMetric(float64(p.runs), "runs")
			b.ReportMetric(float64(failing.Steps), "steps")
			b.ReportMetric(float64(preemptions(failing)), "preemptions-before")
			b.ReportMetric(float64(preemptions(best)), "preemptions-after")
		})
	}
}
