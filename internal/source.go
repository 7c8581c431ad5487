// Package internal carries the engine's source, which package adopt builds into
// the tests of modules that do not require racelab. It lives here because a
// package can embed only what lies below it.
package internal

import "embed"

// Engine holds adopt/driver and every package of racelab that it imports.
//
//go:embed adopt/driver choice exhaustive/*.go explore/*.go hook netsim/*.go patch protocol report/*.go
//go:embed rt sched/*.go seedfile/*.go shrink/*.go strategy/*.go trace twin/*.go
var Engine embed.FS
