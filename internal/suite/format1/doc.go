// Package format1 holds seed files in format 1, which users have committed and
// which must replay exactly in every later release.
//
// The released commit 91f5c69 wrote the files, unshrunk, for the frozen programs
// under testdata. Never edit or regenerate either. If a file no longer replays,
// the change has altered choice.FirstRules, and belongs under a new number.
package format1
