// Package internal carries the engine's source, which package adopt builds into
// the tests of modules that do not require racelab. It lives here because a
// package can embed only what lies below it.
package internal

import "embed"

// Engine holds explore/driver and every package of racelab that it imports.
//
//go:embed model build/layout build/rt build/startup all:build/patch build/twin engine machine
//go:embed search/strategy search/corpus search/exhaustive search/mutate search/novelty search/searcher search/shrink present/depend present/report present/source explore
var Engine embed.FS
