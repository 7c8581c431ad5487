// Package filelock keeps the advisory locks on a file.
package filelock

import (
	"cmp"
	"slices"

	"github.com/racelab/racelab/internal/machine/disk/content"
)

// Mode is how a range is locked.
type Mode uint8

const (
	Unlocked Mode = iota
	Shared
	Exclusive
)

// Owner stands for a process or an open file. Its own locks never conflict.
type Owner int

// Lock is held, or wanted.
type Lock struct {
	content.Range
	Owner Owner
	Mode  Mode
}

// Table holds locks, in order of their starts. No two with one owner overlap, or touch if they have one mode.
type Table []Lock

// Conflict returns a lock that stands in the way of want.
func (t Table) Conflict(want Lock) (held Lock, found bool) {
	for _, held := range t {
		clash := want.Mode == Exclusive || want.Mode == Shared && held.Mode == Exclusive
		if clash && held.Owner != want.Owner && !held.Meet(want.Range).Empty() {
			return held, true
		}
	}
	return Lock{}, false
}

// Set gives an owner's range a mode, whatever the others hold.
func (t *Table) Set(want Lock) {
	var next Table
	add := func(l Lock, r content.Range) {
		l.Range = r
		if l.Mode != Unlocked && !r.Empty() {
			next = append(next, l)
		}
	}
	joined := want.Range
	for _, held := range *t {
		switch {
		case held.Owner != want.Owner || held.To < want.From || held.From > want.To:
			add(held, held.Range)
		case held.Mode == want.Mode:
			joined = content.Range{From: min(joined.From, held.From), To: max(joined.To, held.To)}
		default:
			add(held, content.Range{From: held.From, To: want.From})
			add(held, content.Range{From: want.To, To: held.To})
		}
	}
	add(want, joined)
	slices.SortStableFunc(next, func(a, b Lock) int { return cmp.Compare(a.From, b.From) })
	*t = next
}

// Release drops all of an owner's locks.
func (t *Table) Release(owner Owner) {
	*t = slices.DeleteFunc(*t, func(held Lock) bool { return held.Owner == owner })
}
