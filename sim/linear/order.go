package linear

import (
	"cmp"
	"slices"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

// This file looks for an order of an object's calls. An object cannot be copied,
// so the search goes back by playing the order so far on a fresh replica.

const (
	// A search that fails is repeated with other random numbers, in case those decide the results.
	mostRounds = 16
	mostPlayed = 20_000 // calls, after which no round begins

	// mostPicks is how many of a select's ready cases are tried.
	mostPicks = 4
)

// A finding says why a run's calls are wrong.
type finding struct {
	culprit *invocation // where the order that got furthest ended
	instead outcome     // what came of it there
	depth   int

	varies     bool // the same calls in the same order gave different results
	deadlocked bool // the calls have an order, but the culprit waits for a mutex that nothing releases
}

// A set holds indexes into run.calls.
type set uint32

func (s set) has(call int) bool { return s&(1<<call) != 0 }

type search struct {
	replica
	finding

	after    []set // by call, those that had ended when it began
	ended    set
	likely   []int // the calls that ended, in that order, which is nearly always the one
	pendings []int

	order  []move // that the replica has played; nil if it is of no more use
	played int
	digest uint64 // of every result in this round
}

// Rehearse implements sched.Rehearser.
func (r *run) Rehearse(stage sched.Stage) {
	s := &search{replica: replica{run: r, stage: stage}, after: make([]set, len(r.calls))}
	for i, c := range r.calls {
		if c.ending == pending {
			s.pendings = append(s.pendings, i)
			continue
		}
		s.ended, s.likely = s.ended|1<<i, append(s.likely, i)
		for j, later := range r.calls {
			if c.end.Order < later.begin.Order {
				s.after[j] |= 1 << i
			}
		}
	}
	slices.SortFunc(s.likely, func(a, b int) int { return cmp.Compare(r.calls[a].end.Order, r.calls[b].end.Order) })

	var first uint64
	for round := 0; round < mostRounds && (round < 2 || s.played < mostPlayed); round++ {
		s.pinned, s.order, s.digest = round == 0, nil, 0
		if s.extend(nil) {
			r.finding = s.deadlock()
			return
		}
		first = cmp.Or(first, s.digest)
		s.varies = s.varies || s.digest != first
	}
	r.finding = &s.finding
}

// goTo has the replica play an order, and reports whether that agrees with the run.
func (s *search) goTo(order []move) bool {
	if s.order == nil || len(s.order) > len(order) || !slices.Equal(s.order, order[:len(s.order)]) {
		if s.order = nil; !s.renew() {
			return false
		}
		s.order = make([]move, 0, len(s.calls))
	}
	for _, m := range order[len(s.order):] {
		s.order, s.played = append(s.order, m), s.played+1
		a := s.play(m)
		s.digest = choice.Mix(s.digest + choice.HashString(a.text) + 1)
		asMeant := m.waits == (a.ending == pending)
		if !asMeant && (!m.waits || !s.ended.has(m.call)) {
			s.blame(m.call)
		}
		if !s.agrees() || !asMeant {
			s.order = nil
			return false
		}
	}
	return true
}

// agrees reports whether each call that has ended on the replica did as in the run.
func (s *search) agrees() bool {
	for i, c := range s.calls {
		if a := s.attempts[i]; a != nil && a.ending != pending && !a.equals(&c.outcome) {
			s.blame(i)
			return false
		}
	}
	return true
}

func (s *search) blame(call int) {
	c, depth := s.calls[call], len(s.order)
	if depth > s.depth || depth == s.depth && c.ending == panicked {
		s.culprit, s.instead, s.depth = c, s.attempts[call].outcome, depth
	}
}

// progress returns the calls that have begun on the replica, and those that have ended.
func (s *search) progress() (begun, done set) {
	for i, a := range s.attempts[:len(s.calls)] {
		if a != nil {
			if begun |= 1 << i; a.ending != pending {
				done |= 1 << i
			}
		}
	}
	return begun, done
}

func with(order []move, m move) []move { return append(slices.Clip(order), m) }

// extend reports whether some way of going on from an order explains the whole run.
func (s *search) extend(order []move) bool {
	if !s.goTo(order) {
		return false
	}
	begun, done := s.progress()
	if done == s.ended {
		return s.endBlocked(order, begun)
	}
	var unexplained, waiters []int
	for _, call := range s.likely {
		if done.has(call) || s.after[call]&^done != 0 {
			continue
		}
		fits, blocks, found := s.try(order, call)
		if found {
			return true
		}
		if !fits {
			unexplained = append(unexplained, call)
		}
		if blocks && !begun.has(call) {
			waiters = append(waiters, call)
		}
	}
	for _, call := range s.pendings {
		if !begun.has(call) && s.after[call]&^done == 0 {
			waiters = append(waiters, call)
		}
	}
	return slices.ContainsFunc(unexplained, func(call int) bool { return s.tryBeside(order, call, waiters) })
}

// try puts a call next. It reports whether that gives its result, whether it had to wait, and whether the rest then has an order.
func (s *search) try(order []move, call int) (fits, blocks, found bool) {
	for pick := range uint32(mostPicks) {
		next := with(order, move{call: call, pick: pick})
		ok := s.goTo(next)
		a := s.attempts[call]
		if a == nil {
			break
		}
		fits, blocks = fits || ok, blocks || a.waited
		selected := a.task.Selects != pick
		if ok && s.extend(next) {
			return true, blocks, true
		}
		if !selected {
			break
		}
	}
	return fits, blocks, false
}

// tryBeside lets other calls begin and block first, which is how a receive meets a send on a channel
// with no buffer. It is only for a call that nothing else explains: if any call might
// be left waiting, a replica would repeat the object's mistakes in waking them.
func (s *search) tryBeside(order []move, call int, waiters []int) bool {
	for i, waiter := range waiters {
		next := with(order, move{call: waiter, waits: true})
		if waiter == call || !s.goTo(next) || s.attempts[waiter].sleeps() {
			continue
		}
		fits, _, found := s.try(next, call)
		if found || !fits && s.tryBeside(next, call, slices.Concat(waiters[:i], waiters[i+1:])) {
			return true
		}
	}
	return false
}

// endBlocked reports whether the calls that never returned can all come last, and block for as long.
func (s *search) endBlocked(order []move, begun set) bool {
	all := true
	for _, call := range s.pendings {
		if !begun.has(call) {
			all = false
			if next := with(order, move{call: call, waits: true}); s.goTo(next) && s.endBlocked(next, begun|1<<call) {
				return true
			}
		}
	}
	if !all {
		return false
	}
	s.reach(s.end)
	if !s.agrees() {
		s.order = nil
		return false
	}
	return true
}

// deadlock follows a search that has found an order. A mutex that stays locked is
// consistent, but is right only in an object that has an operation to unlock it.
func (s *search) deadlock() *finding {
	stuck := slices.IndexFunc(s.calls, func(c *invocation) bool { return c.awaitsMutex })
	if stuck < 0 {
		return nil
	}
	order := s.order
	for arg := range args {
		for op := range s.model.names {
			if s.order = nil; !s.goTo(order) {
				return nil
			}
			for range s.calls { // each may hold it for reading
				s.start(request{op: op, arg: arg})
				s.settle()
				if _, done := s.progress(); done != s.ended {
					return nil
				}
			}
		}
	}
	return &finding{culprit: s.calls[stuck], deadlocked: true}
}
