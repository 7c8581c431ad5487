package linear

import (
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

	// An optional operation may take effect at any time after it began, or never. Those
	// that are alike can stand for each other, so only the oldest one that is left is tried.
	optional, alike bool
	rank            int // among those alike
}

// operationOf returns one that is optional unless the call is sure.
func operationOf[S comparable, Q question](c *call[Q], apply func(S) (S, bool)) operation[S] {
	return operation[S]{begin: c.begin.Order, end: c.end.Order, optional: !c.sure, apply: apply}
}

// dueBy makes an operation one that must have taken effect by a moment, because a result then showed it.
func (o *operation[S]) dueBy(order int) {
	if o.optional {
		o.optional, o.end = false, max(order, o.begin)
	}
}

type state[S comparable] struct {
	of    S
	alike int  // how many of those operations have taken effect
	over  bool // all but optional ones have
}

// decide reports whether the operations, which are in the order that they began, are linearizable.
func decide[S comparable](initial S, ops []operation[S], b *budget) verdict {
	history, last, alike := make([]porcupine.Operation, 0, len(ops)+1), 0, 0
	for i := range ops {
		o := &ops[i]
		end := int64(math.MaxInt64)
		if last = max(last, o.begin); !o.optional {
			end, last = int64(o.end), max(last, o.end)
		}
		if o.alike {
			o.rank, alike = alike, alike+1
		}
		history = append(history, porcupine.Operation{Input: o, Call: int64(o.begin), Return: end})
	}
	// porcupine wants every operation to take effect, so those that never did come after this mark.
	history = append(history, porcupine.Operation{Call: int64(last + 1), Return: int64(last + 1)})

	cost, seed := budget(stateCost+len(ops)/64), maphash.MakeSeed() // each state has a bit for each operation
	ok := porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return state[S]{of: initial} },
		Hash: func(s any) uint64 { return maphash.Comparable(seed, s.(state[S])) },
		Step: func(before, input, _ any) (bool, any) {
			s := before.(state[S])
			o, isCall := input.(*operation[S])
			if s.over || !isCall {
				return true, state[S]{over: true}
			}
			if *b--; *b < 0 || o.alike && o.rank != s.alike {
				return false, nil
			}
			next, ok := o.apply(s.of)
			if !ok || o.optional && next == s.of {
				return false, nil
			}
			if *b, s.of = *b-cost, next; o.alike {
				s.alike++
			}
			return true, s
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
