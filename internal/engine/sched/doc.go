// Package sched runs a function, and every goroutine that it starts, one step
// at a time on a virtual clock.
//
// One goroutine holds the token at any moment: a task, or the root, which called
// Run. Nothing here needs a lock. A task that reaches a scheduling point decides
// on its own stack who goes next, so going on costs no switch. The root takes
// over when no task can run, to move the clock, and to reach a verdict.
//
// Read run.go for the life of a run, then hook.go and point.go for a step, and
// loop.go for the root. Three interfaces lead out: a [Strategy] makes the
// choices, an [Observer] watches the steps, and a [Device] is what nodes run on.
package sched
