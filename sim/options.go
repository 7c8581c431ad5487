package sim

import (
	"fmt"
	"time"

	"github.com/racelab/racelab/internal/explore"
	"github.com/racelab/racelab/internal/explore/bridge"
)

// Option adjusts a simulation. A later option overrides an earlier one of the
// same kind; those that take names add up.
type Option bridge.Option

func option(set func(*explore.Options)) Option { return Option(bridge.NewOption(set)) }

func apply(opts []Option) (all explore.Options) {
	for _, o := range opts {
		bridge.Option(o).Apply(&all)
	}
	return all
}

func positive[N int | time.Duration](name string, n N, set func(*explore.Options)) Option {
	if n <= 0 {
		set = func(o *explore.Options) { o.Invalid = fmt.Sprintf("sim.%s(%v): the argument must be above 0", name, n) }
	}
	return option(set)
}

// Runs sets how many schedules to explore. The default is 1,000; 1,000,000 if
// [Exhaustive]; and 20 for each input under [CheckRapid].
func Runs(n int) Option {
	return positive("Runs", n, func(o *explore.Options) { o.Runs = n })
}

// MaxSteps sets the steps after which a run is a livelock. Plain memory accesses,
// calls on files, pipes, databases and logs, and steps inside the standard library
// do not count.
//
// Without it, a run that reaches 2,000,000 steps is repeated under higher limits,
// up to 512,000,000 or 45 seconds of CPU time, and is a livelock only if it never ends.
func MaxSteps(n int) Option {
	return positive("MaxSteps", n, func(o *explore.Options) { o.MaxSteps = n })
}

// MaxTime sets the virtual time after which a run is a livelock. By default there is no limit.
func MaxTime(d time.Duration) Option {
	return positive("MaxTime", d, func(o *explore.Options) { o.MaxTime = d })
}

// AllowLeaks lets goroutines outlive the body.
func AllowLeaks() Option { return option(func(o *explore.Options) { o.AllowLeaks = true }) }

// NoShrink reports a failure as it was found.
func NoShrink() Option { return option(func(o *explore.Options) { o.NoShrink = true }) }

// ShrinkTime bounds the real time spent on shrinking. The default is 5 seconds
// to two minutes, by the cost of a run.
func ShrinkTime(d time.Duration) Option {
	return positive("ShrinkTime", d, func(o *explore.Options) { o.ShrinkTime = d })
}

// MustReach fails the exploration unless each name was hit in some run: a
// probe.Sometimes that was true, a probe.Fault that fired, the pattern of a
// [PanicIn] that threw, or a fault of simdisk or of Chaos that struck, such as
// simnet.Crashes.String(). A replay does not judge it.
func MustReach(names ...string) Option {
	return option(func(o *explore.Options) { o.MustReach = append(o.MustReach, names...) })
}

// PanicIn lets the seed make matching functions panic with an error, at the
// first scheduling point or shared access of a call, inlined or not.
//
// The pattern is looked for in names such as "example.com/pkg.(*Type).method",
// both as a regular expression and as text in which * stands for anything. One
// that matches nothing in a whole exploration is an error.
func PanicIn(funcPattern string) Option {
	return option(func(o *explore.Options) {
		o.PanicIn = append(o.PanicIn, funcPattern)
		if funcPattern == "" {
			o.Invalid = `sim.PanicIn(""): name the functions that may panic`
		}
	})
}

// WithoutFaults keeps the named probe.Fault points from firing, and a disk's faults
// too, such as simdisk.LostEntry. A pass notes each name that no run came to.
func WithoutFaults(names ...string) Option {
	return option(func(o *explore.Options) { o.NoFaults = append(o.NoFaults, names...) })
}

// Base fixes the number from which the seeds derive, so that an exploration
// repeats. By default each one starts from a fresh random base.
func Base(base uint64) Option {
	return option(func(o *explore.Options) { o.Base, o.HasBase = base, true })
}

// Workers explores in n processes, with the verdict that one would give. What
// the body does to variables outside it then stays in those processes. By default
// all cores are used when -sim.runs or -sim.time asks for a long exploration.
func Workers(n int) Option {
	return positive("Workers", n, func(o *explore.Options) { o.Workers = n })
}

// Exhaustive tries every schedule with at most the given number of preemptions,
// or with any number if that is negative, leaving out those that only reorder
// independent steps. It suits small tests.
//
// If the body can draw at most 64 inputs from [T.Rapid], it does so for each.
// Otherwise it holds one input fixed, which the test's log names. Map order and
// random numbers always stay fixed.
func Exhaustive(preemptions int) Option {
	return option(func(o *explore.Options) { o.Exhaustive, o.Bound = true, preemptions })
}

// NoAccessPoints never preempts at plain memory accesses. Runs are then the same
// in optimised and debug builds.
func NoAccessPoints() Option { return option(func(o *explore.Options) { o.NoAccesses = true }) }

// FreshGlobals gives each run, and each life of each node, package-level
// variables of its own, as they were when the exploration began. That covers the
// program, its dependencies, and the standard library's registries and defaults.
// No init function runs again, so a sentinel error is the same on every node.
//
// The goroutines and timers that init and TestMain started take part in each run,
// and each node has its own. Local variables that the body captures stay shared.
// The rest of the process stands still meanwhile, and finds its variables unchanged.
func FreshGlobals() Option { return option(func(o *explore.Options) { o.Fresh = true }) }

// LifelikeClock replaces the exact clock with one that behaves as a real one does,
// for code that was written against one. The run starts at a seeded instant in
// 2025, each step takes 50ns, and a timer fires 50µs late. Of two timers set for
// the same duration, the older is therefore due first.
func LifelikeClock() Option { return option(func(o *explore.Options) { o.Lifelike = true }) }
