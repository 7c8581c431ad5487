package shrink

import (
	"context"
	"time"

	"github.com/racelab/racelab/internal/model/trace"
)

// Goal is the failure that a search is to bring back, and how hard it tries.
type Goal struct {
	Failure *trace.Failure
	Enough  trace.Likeness

	Runs      int
	Time      time.Duration // ends the search sooner
	LeastRuns int           // but not before this many
}

// Allows reports whether a search that began then, and has made so many runs, may make another.
func (g Goal) Allows(ctx context.Context, tried int, began time.Time) bool {
	return ctx.Err() == nil && tried < g.Runs && (tried < g.LeastRuns || time.Since(began) < g.Time)
}

// EndsAt reports whether f ends the search: it is close enough, or each run like it would take seconds.
func (g Goal) EndsAt(f *trace.Failure) bool {
	return f.LikenessTo(g.Failure) >= g.Enough || f.Reason == trace.Computing || f.Reason == trace.WaitingOutside
}
