// Package sched runs a function, and every goroutine that it starts, one step
// at a time on a virtual clock.
//
// One goroutine holds the token at any moment: a task, or the root, which called
// Run. Nothing here needs a lock. A task that reaches a scheduling point decides
// on its own stack who goes next, so going on costs no switch. The root takes
// over when no task can run, to move the clock, and to reach a verdict.
//
// Each part of a run's state has a package that alone writes it, and cannot import this one:
//
//	tasks    the goroutines' states, the queue, and who holds the token
//	choices  the strategy, the observers and the hash
//	points   which operations are points, their budgets, and fairness
//	timers   the clock, its events, and stalls
//	nodes    the nodes and their lives
//	verdict  the result
//
// The [World] alone calls across them. Read run.go for the life of a run, then
// hook.go and step.go for a step, and root.go for what happens between steps.
package sched
