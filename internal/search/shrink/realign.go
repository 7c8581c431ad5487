package shrink

import (
	"fmt"
	"iter"
	"slices"

	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

// A script names a goroutine by its place among its siblings, and a point by how
// many came before. An edit that adds or removes a go statement or an operation
// shifts those numbers and leaves the race as it was. This file shifts them back,
// which finds a window too narrow for a random search.

const (
	maxSiblingShift = 4  // goroutines added or removed in one place
	maxPointShift   = 16 // other points added or removed in one goroutine
	maxSplits       = 8  // a shift begins at a goroutine's first choice, or at one of its last
	maxKeyGap       = 8  // keys in a row that went to no goroutine, as a stopped timer's does
	maxRenumbered   = 64 // goroutines that are tried as the place of the edit
)

// census is a strategy that notes the keys of a run's goroutines.
type census struct {
	sched.Strategy
	keys []choice.Key // in order of first sight, so a parent precedes its children
	seen map[choice.Key]bool
}

func (c *census) note(t *sched.Task) {
	if !c.seen[t.Key] {
		c.seen[t.Key] = true
		c.keys = append(c.keys, t.Key)
	}
}

func (c *census) Ready(t *sched.Task) {
	c.note(t)
	c.Strategy.Ready(t)
}

func (c *census) Point(t *sched.Task) *sched.Task {
	c.note(t)
	return c.Strategy.Point(t)
}

// children yields the number and key of each goroutine that parent started.
func (c *census) children(parent choice.Key) iter.Seq2[int, choice.Key] {
	return func(yield func(int, choice.Key) bool) {
		for n, last := 1, 0; n <= last+maxKeyGap; n++ {
			key := parent.Child(n)
			if !c.seen[key] {
				continue
			}
			last = n
			if !yield(n, key) {
				return
			}
		}
	}
}

// rename notes that old is now called current, and so for all its descendants.
func (c *census) rename(names map[choice.Key]choice.Key, old, current choice.Key) {
	names[old] = current
	for n, child := range c.children(current) {
		c.rename(names, old.Child(n), child)
	}
}

// A guess is a script as it would be after one edit to one goroutine.
type guess struct {
	choices []choice.Choice // with today's keys
	edited  choice.Key
	added   int // go statements; each is a point of the edited goroutine
}

// realignments yields s as it would be after each small edit, the smallest first.
func realignments(r Runner, s choice.Script) iter.Seq[choice.Script] {
	run := &census{Strategy: choices.NewReplay(s.Choices), seen: map[choice.Key]bool{}}
	r.Fails(s, run)
	guesses := slices.Concat(run.renumberings(s.Choices), pointEdits(s.Choices))
	return func(yield func(choice.Script) bool) {
		for extra := range outwards(maxPointShift) {
			for _, g := range guesses {
				for _, choices := range g.shifted(g.added + extra) {
					candidate := s
					candidate.Choices = choices
					if !slices.Equal(choices, s.Choices) && !yield(candidate) {
						return
					}
				}
			}
		}
	}
}

// outwards yields 0, 1, -1, 2, -2 and so on up to limit.
func outwards(limit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for n := range limit + 1 {
			if !yield(n) || n > 0 && !yield(-n) {
				return
			}
		}
	}
}

// pointEdits guesses that no goroutine was added, for each that made one of the last choices.
func pointEdits(choices []choice.Choice) (guesses []guess) {
	for _, c := range slices.Backward(choices) {
		known := slices.ContainsFunc(guesses, func(g guess) bool { return g.edited == c.Asker })
		if !known && len(guesses) < maxSplits {
			guesses = append(guesses, guess{choices: choices, edited: c.Asker})
		}
	}
	return guesses
}

// renumberings guesses that some goroutine now starts a few more or fewer before a given child.
func (c *census) renumberings(choices []choice.Choice) (guesses []guess) {
	tried := map[string]bool{}
	for added := range outwards(maxSiblingShift) {
		places := 0
		for _, parent := range c.keys {
			for first := range c.children(parent) {
				if added == 0 || first-added < 1 || places == maxRenumbered {
					continue
				}
				places++
				renamed := withKeys(choices, c.namesAfter(parent, first, added))
				id := fmt.Sprint(parent, added, renamed)
				if !tried[id] && !slices.Equal(renamed, choices) {
					tried[id] = true
					guesses = append(guesses, guess{choices: renamed, edited: parent, added: added})
				}
			}
		}
	}
	return guesses
}

// namesAfter maps old keys to today's, if parent's children from first on have moved up by added.
func (c *census) namesAfter(parent choice.Key, first, added int) map[choice.Key]choice.Key {
	names := map[choice.Key]choice.Key{}
	for n, child := range c.children(parent) {
		if n >= first {
			c.rename(names, parent.Child(n-added), child)
		}
	}
	return names
}

func withKeys(choices []choice.Choice, names map[choice.Key]choice.Key) []choice.Choice {
	renamed := slices.Clone(choices)
	for i, c := range renamed {
		if key, ok := names[c.Asker]; ok {
			renamed[i].Asker = key
		}
		if key, ok := names[choice.Key(c.Answer)]; ok && c.Kind.IsSwitch() {
			renamed[i].Answer = uint64(key)
		}
	}
	return renamed
}

// shifted returns the choices with the edited goroutine's points moved, once for
// each place where the edit may lie.
func (g guess) shifted(by int) (scripts [][]choice.Choice) {
	var own []int
	for i, c := range g.choices {
		if c.Asker == g.edited {
			own = append(own, i)
		}
	}
	if by == 0 || len(own) == 0 {
		if by == g.added {
			scripts = append(scripts, g.choices)
		}
		return scripts
	}
	for split, first := range own {
		if split > 0 && split < len(own)-maxSplits || int(g.choices[first].Point)+by < 0 {
			continue
		}
		choices := slices.Clone(g.choices)
		for _, i := range own[split:] {
			choices[i].Point = uint32(int(choices[i].Point) + by)
		}
		scripts = append(scripts, choices)
	}
	return scripts
}
