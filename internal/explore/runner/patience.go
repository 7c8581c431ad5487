package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/engine/watchdog"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/searcher"
)

// This file checks the two guesses that rest on the default step limit: that a run
// which reaches it will never end, and that a loop which takes a quarter of it is
// waiting for the clock. Only running on can tell, so the run is repeated under higher limits.

const (
	limitGrowth = 4

	// The highest limit that is tried, by what the last try showed.
	limitWhenIdle    = 32_000_000  // it only polled, or much virtual time has passed
	limitWhenInstant = 128_000_000 // the clock stood still, or moved for a loop
	limitWhenWorking = 512_000_000

	// That much virtual time. A body that waits for others gets less, and an adopted test what go test would give it.
	longTime, longWait, longAdopted = 24 * time.Hour, time.Hour, 10 * time.Minute

	// longestTry bounds the CPU time of one try, where steps are slow.
	longestTry = 45 * time.Second
)

// ErrLate leaves an adopted test without a verdict: only more time can tell whether it is long or stuck.
var ErrLate = errors.New("time ran out while the test was still running")

// patience is what a runner knows of its program's long runs.
type patience struct {
	until       context.Context // nil for no end
	settled     map[string]int  // by cause, the limit under which a failure still stood
	checking    bool
	passedShort bool // some run has passed within the default limit
}

// CheckUntil keeps checks of a guess from beginning after ctx has ended.
func (r *Runner) CheckUntil(ctx context.Context) { r.patience.until = ctx }

// Settled returns the failures whose guess has been checked, for Trust.
func (r *Runner) Settled() map[string]int { return maps.Clone(r.patience.settled) }

// Trust takes another process's word that a failure stood under a higher limit, unless that is 0.
func (r *Runner) Trust(cause string, limit int) {
	if limit > 0 {
		r.patience.settled[cause] = limit
	}
}

// isGuess reports whether a run's failure may be the doing of a limit that the user did not set.
func (r *Runner) isGuess(result sched.Result) bool {
	return result.Failure != nil && r.maxSteps == 0 && !result.Costly && (result.AtLimit || len(result.Spun) > 0)
}

// reconsider returns what came of c's run under the first limit that left no doubt, and
// keeps that limit. If there is none, the run stands as it was, which is the cheapest to replay.
func (r *Runner) reconsider(c *searcher.Candidate, recorded bool, first sched.Result) (sched.Result, error) {
	p, again := &r.patience, r.repeater(c, recorded, first)
	if first.Failure.Outlasted = p.settled[first.Failure.Cause]; first.Failure.Outlasted > 0 || again == nil || p.checking || r.trying || r.config.Break > 0 {
		return first, nil
	}
	p.checking = true
	defer func() { p.checking = false }()

	best, bestLimit := first, r.id.MaxSteps
	last, limit, took := first, first.Limit, time.Duration(0)
	for r.isGuess(best) {
		higher := r.nextLimit(last, limit, took)
		if higher == 0 {
			r.Trust(best.Failure.Cause, limit)
			break
		}
		if p.until != nil && p.until.Err() != nil {
			if r.id.Adopted && best.AtLimit {
				return best, ErrLate
			}
			break
		}
		began := watchdog.CPUTime()
		r.id.MaxSteps, limit = higher, higher
		var err error
		if last, err = again(false); err != nil {
			return last, err
		}
		if took = watchdog.CPUTime() - began; disproves(last, best) {
			best, bestLimit = last, limit
		}
	}
	if bestLimit != r.id.MaxSteps || recorded { // so that all that the runner knows of the last run is of this one
		r.id.MaxSteps = bestLimit
		repeat, err := again(recorded)
		if err != nil {
			return repeat, err
		}
		if repeat.Failure != nil || best.Failure == nil {
			best = repeat
		}
	}
	if best.Failure != nil {
		best.Failure.Outlasted = p.settled[best.Failure.Cause]
	}
	return best, nil
}

// repeater returns what performs c's run again, or nil if nothing can.
func (r *Runner) repeater(c *searcher.Candidate, recorded bool, result sched.Result) func(recorded bool) (sched.Result, error) {
	if c.HasSeed || c.Repeats {
		seed := c.Seed
		return func(recorded bool) (sched.Result, error) {
			if c.Repeats {
				return r.Run(c, recorded)
			}
			return r.RunSeed(seed, recorded)
		}
	}
	script, known := r.scriptOf(c, recorded, result)
	if !known {
		return nil
	}
	return func(recorded bool) (sched.Result, error) { return r.runScript(script, nil, recorded) }
}

// nextLimit returns the limit for the try after one that took so long, or 0 if no other is worth it.
func (r *Runner) nextLimit(last sched.Result, limit int, took time.Duration) int {
	long := longTime
	if r.id.Adopted {
		long = longAdopted
	} else if last.Failure != nil && last.Failure.Kind == trace.Deadlock {
		long = longWait
	}
	most := limitWhenWorking
	switch {
	case last.Costly || !last.AtLimit && len(last.Spun) == 0:
		return 0
	case last.AtLimit && (last.Stagnant || last.Elapsed >= long):
		most = limitWhenIdle
	case !last.AtLimit || last.Elapsed == 0:
		most = limitWhenInstant
	}
	higher := most
	if limit < limitWhenIdle { // later runs keep the limit, so it should not be far too high
		higher = min(limitGrowth*limit, most)
	}
	if took > 0 {
		higher = int(min(float64(higher), float64(limit)*float64(longestTry)/float64(took)))
	}
	if higher < limit+limit/2 {
		return 0
	}
	return higher
}

// disproves reports whether a longer try went past where a run was guessed to be stuck, or a loop to be waiting.
func disproves(longer, guessed sched.Result) bool {
	switch {
	case longer.Costly:
		return false
	case guessed.AtLimit:
		return !longer.AtLimit && 2*longer.Steps > guessed.Steps
	}
	ended := func(loop trace.Site) bool { return !slices.Contains(longer.Spun, loop) }
	return longer.Steps >= guessed.Failure.Spin.Step && slices.ContainsFunc(guessed.Spun, ended)
}
