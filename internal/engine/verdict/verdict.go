// Package verdict makes a run's result. It judges a run that cannot end from a description
// of its goroutines: it tells deadlocks, leaks and livelocks apart, and says who waits for what.
package verdict

import (
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/engine/fairness"
	"github.com/racelab/racelab/internal/model/trace"
)

const (
	mostWaits   = 12 // described in one failure
	mostHolders = 4  // of one lock

	// A run with less work than this is too short for "lately" to mean anything.
	shortRun = 100
)

// Goroutine is one that has not finished.
type Goroutine struct {
	ID       int
	Body     bool // it runs the body, or the cleanups
	OnNode   bool
	Paused   bool
	Runnable bool
	LastStep int // the run's work when it last took a step

	// Of one that is neither paused nor runnable.
	For         string
	AwaitsTime  bool // a timer may wake it
	AwaitsGroup bool // it is in WaitGroup.Wait
	Holders     []trace.Holder
	InCycle     bool // of goroutines that wait for each other's locks

	Started trace.Site

	// Locate returns its innermost line in the program, if any, and its stack.
	// It is slow, and is called only for the few that a failure lists.
	Locate func() (trace.Site, []trace.Site)
}

// Deadlock judges a run in which nothing can happen any more.
func Deadlock(all []Goroutine) *trace.Failure {
	return describe(trace.Deadlock, trace.AllBlocked, all, nil)
}

// Leak judges the goroutines that have outlived their time to finish.
func Leak(all []Goroutine) *trace.Failure {
	return describe(trace.Leak, trace.LeakedGoroutine, all, nil)
}

func (g Goroutine) movedSince(work int) bool { return g.LastStep > work || g.AwaitsTime }

// CycleStands reports whether the cycle of locks and the body have not moved since a time, and await no timer.
func CycleStands(all []Goroutine, since int) bool {
	return !slices.ContainsFunc(all, func(g Goroutine) bool { return (g.InCycle || g.Body) && g.movedSince(since) })
}

// StuckCycle judges a run that has a cycle of locks while its timers go on. It returns nil unless CycleStands.
func StuckCycle(all []Goroutine, since int) *trace.Failure {
	if !CycleStands(all, since) {
		return nil
	}
	return describe(trace.Deadlock, trace.LockCycle, slices.DeleteFunc(all, func(g Goroutine) bool { return g.movedSince(since) }), nil)
}

// AtLimit judges a run that has reached a limit after so much work. It is a
// deadlock if the body has been stuck for the later half, while only timers kept the rest going.
func AtLimit(all []Goroutine, limit trace.Limit, work int, history fairness.History) (f *trace.Failure) {
	half := work / 2
	stuck := func(g Goroutine) bool { return (g.LastStep <= half || work < shortRun) && !g.AwaitsTime }
	stuckOnes := slices.DeleteFunc(slices.Clone(all), func(g Goroutine) bool { return !stuck(g) })
	bodyStuck := slices.ContainsFunc(stuckOnes, func(g Goroutine) bool { return g.Body })
	restedLately := history.Rests > 0 && history.LastRest >= half

	// A body that only waits for goroutines which sleep and retry is in a livelock.
	retrying := len(stuckOnes) == 1 && stuckOnes[0].AwaitsGroup && (history.LastSleep > half || work < shortRun)

	if bodyStuck && restedLately && !retrying {
		f = describe(trace.Deadlock, trace.BlockedAtLimit, all, func(g Goroutine) bool { return !stuck(g) })
	} else {
		f = describe(trace.Livelock, trace.SpinningAtLimit, all, func(g Goroutine) bool { return g.LastStep > half && !stuck(g) })
	}
	f.Limit = limit
	return f
}

// describe lists the goroutines, the most telling first. Those that active
// accepts are said to be running, though they happen to be blocked now.
func describe(kind trace.Kind, reason trace.Reason, all []Goroutine, active func(Goroutine) bool) *trace.Failure {
	if active == nil {
		active = func(Goroutine) bool { return false }
	}
	rank := func(g Goroutine) int {
		switch {
		case kind == trace.Livelock && active(g), len(g.Holders) > 0:
			return 0
		case g.Body:
			return 1
		case !g.OnNode:
			return 2
		}
		return 3
	}
	slices.SortStableFunc(all, func(a, b Goroutine) int { return rank(a) - rank(b) })
	listed := all[:min(len(all), mostWaits)]

	f := &trace.Failure{Kind: kind, Reason: reason, Unlisted: len(all) - len(listed)}
	for _, g := range listed {
		wait, stack := waitOf(g, kind, active(g))
		if wait.For == trace.RealWorld && f.Stack == nil {
			f.Stack = stack
		}
		f.Waits = append(f.Waits, wait)
	}
	if len(f.Waits) > 0 {
		f.Site = f.Waits[0].Site
	}
	f.Cause = cause(f, all)
	return f
}

func waitOf(g Goroutine, kind trace.Kind, active bool) (trace.Wait, []trace.Site) {
	at, stack := g.Locate()
	switch {
	case at.File != "":
	case len(stack) > 0:
		at = stack[len(stack)-1]
	default:
		at = g.Started
	}
	wait := trace.Wait{Goroutine: g.ID, Site: at, Started: g.Started, Holders: g.Holders[:min(len(g.Holders), mostHolders)]}
	wait.Library = libraryLine(stack, at)
	switch {
	case g.Paused:
		wait.For = "paused"
	case !g.Runnable && !active:
		wait.For, wait.Blocked = g.For, true
	case kind == trace.Livelock:
		wait.For = "spinning"
	default:
		wait.For = "still running"
	}
	return wait, stack
}

// cause leaves out bystanders, whose number changes as a failure shrinks. The
// goroutines begin with those of f.Waits.
func cause(f *trace.Failure, all []Goroutine) string {
	cycle := slices.ContainsFunc(all, func(g Goroutine) bool { return g.InCycle })
	var sites []string
	for i, wait := range f.Waits {
		if f.Kind == trace.Leak || f.Kind == trace.Deadlock && (all[i].InCycle || !cycle && all[i].Body) {
			sites = append(sites, wait.Site.String())
		}
	}
	slices.Sort(sites)
	sites = slices.Compact(sites)
	if f.Kind == trace.Leak {
		sites = sites[:min(len(sites), 1)]
	}
	return strings.Join(append([]string{string(f.Kind)}, sites...), " ")
}
