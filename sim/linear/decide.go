package linear

import (
	"encoding/binary"
	"hash/maphash"
	"math"

	"github.com/anishathalye/porcupine"
)

// This file puts a history to porcupine.

type verdict uint8

const (
	legal verdict = iota
	illegal
	undecided
)

// A budget bounds the checker's work by counting it, so that a verdict is the same on any machine.
type budget int

const (
	// fullBudget, for one key, is a few seconds and some hundred megabytes.
	fullBudget budget = 1 << 25

	// stateCost is the price of a state that porcupine has to keep, where one that is refused costs 1.
	stateCost = 32
)

// An operation is a call, as a change to a state S.
type operation[S comparable] struct {
	begin, end int
	apply      func(S) (next S, ok bool)

	// An optional operation may take effect at any time after it began, or never. Those that
	// have the same likeness can stand for each other, so only the oldest one that is left is tried.
	optional    bool
	likeness    string
	group, rank int // its index in state.used, or -1 if it is like no other; and its place in that group
}

// operationOf returns one that is optional unless the call is sure.
func operationOf[S comparable, Q question](c *call[Q], apply func(S) (S, bool)) operation[S] {
	o := operation[S]{begin: c.begin.Order, end: c.end.Order, optional: !c.sure, apply: apply}
	if o.optional {
		o.likeness = c.asked.likeness()
	}
	return o
}

// dueBy makes an operation one that must have taken effect by a moment, because a result then showed it.
func (o *operation[S]) dueBy(order int) {
	if o.optional {
		o.optional, o.end = false, max(order, o.begin)
	}
}

type state[S comparable] struct {
	of   S
	used string // for each group, four bytes that count its operations which have taken effect
	over bool   // all but optional ones have
}

// group finds the optional operations that are alike, and returns the state's first counts.
func group[S comparable](ops []operation[S]) (used string) {
	latest := map[string]*operation[S]{}
	for i := range ops {
		o := &ops[i]
		if o.group = -1; !o.optional {
			continue
		}
		if before := latest[o.likeness]; before != nil {
			if before.group < 0 {
				before.group, used = len(used), used+"\x00\x00\x00\x00"
			}
			o.group, o.rank = before.group, before.rank+1
		}
		latest[o.likeness] = o
	}
	return used
}

// take counts o in, and reports whether it is the next of its group.
func (o *operation[S]) take(used string) (string, bool) {
	if o.group < 0 {
		return used, true
	}
	if int(binary.BigEndian.Uint32([]byte(used[o.group:][:4]))) != o.rank {
		return "", false
	}
	counts := []byte(used)
	binary.BigEndian.PutUint32(counts[o.group:], uint32(o.rank+1))
	return string(counts), true
}

// decide reports whether the operations, which are in the order that they began, are linearizable.
func decide[S comparable](initial S, ops []operation[S], b *budget) verdict {
	history, last, used := make([]porcupine.Operation, 0, len(ops)+1), 0, group(ops)
	for i := range ops {
		o := &ops[i]
		end := int64(math.MaxInt64)
		if last = max(last, o.begin); !o.optional {
			end, last = int64(o.end), max(last, o.end)
		}
		history = append(history, porcupine.Operation{Input: o, Call: int64(o.begin), Return: end})
	}
	// porcupine wants every operation to take effect, so those that never did come after this mark.
	history = append(history, porcupine.Operation{Call: int64(last + 1), Return: int64(last + 1)})

	cost, seed := budget(stateCost+len(ops)/64+len(used)/8), maphash.MakeSeed() // each state has a bit for each operation
	ok := porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return state[S]{of: initial, used: used} },
		Hash: func(s any) uint64 { return maphash.Comparable(seed, s.(state[S])) },
		Step: func(before, input, _ any) (bool, any) {
			s := before.(state[S])
			o, isCall := input.(*operation[S])
			if s.over || !isCall {
				return true, state[S]{over: true}
			}
			used, isNext := o.take(s.used)
			if *b--; *b < 0 || !isNext {
				return false, nil
			}
			next, ok := o.apply(s.of)
			if !ok || o.optional && next == s.of {
				return false, nil
			}
			*b -= cost
			return true, state[S]{of: next, used: used}
		},
	}, history)
	switch {
	case ok:
		return legal
	case *b < 0:
		return undecided
	}
	return illegal
}
