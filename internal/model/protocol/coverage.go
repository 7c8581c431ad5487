package protocol

import (
	"cmp"
	"slices"
)

// Coverage says what an exploration's runs stand for, beyond their number.
type Coverage struct {
	Bases     []string // one, unless explorations were added up
	Estimated bool     // Distinct is an estimate
	Scope     []string // clauses that narrow the claim: a bound, a shard, what was held fixed
	Off       []string // checks and faults that no run had
	Chaos     []string // the kinds of fault that Chaos was allowed to cause
	Cut       string   // why the search ended before its budget did, or ""
}

// With returns the coverage of two explorations together. What limits either, limits it.
func (c Coverage) With(other Coverage) Coverage {
	return Coverage{
		Bases: union(c.Bases, other.Bases), Scope: union(c.Scope, other.Scope), Off: union(c.Off, other.Off),
		Chaos: union(c.Chaos, other.Chaos), Estimated: c.Estimated || other.Estimated, Cut: cmp.Or(c.Cut, other.Cut),
	}
}

func union(a, b []string) []string {
	all := slices.Clone(a)
	for _, item := range b {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}
