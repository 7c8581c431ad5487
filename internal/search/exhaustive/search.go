// Package exhaustive tries every schedule of a small test, depth first, leaving
// out those that only reorder independent steps.
//
// Without a bound it uses source sets and sleep sets (Abdulla, Aronis, Jonsson
// and Sagonas, "Optimal Dynamic Partial Order Reduction", 2014). With a bound it
// follows Coons, Musuvathi and McKinley, "Bounded Partial-Order Reduction", 2013.
// Unlike in either, what a step touched is known only once it has run, and an
// attempt that blocks is a step of its own.
package exhaustive

import (
	"fmt"
	"slices"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

const (
	maxAnswers = 16 // of a wider question, only the two least answers and the greatest are tried
	maxFirings = 3  // of one fault in one run, or a retry loop would never end
	maxYields  = 8  // of one goroutine while another waits for its turn
	maxSpins   = 3  // the same, if it only polls in between
)

// Limits is a set of the limits above that have left some run out.
type Limits uint8

const (
	FewAnswers Limits = 1 << iota
	FewFirings
)

// Search is the strategy for every run of one exploration.
type Search struct {
	bound int // on preemptions; negative for none

	// path holds the decisions of the current run, and what is left to try at each.
	// A run repeats path[:firstNew] from the run before, takes another option at
	// path[firstNew], and appends the decisions that follow.
	path     []decision
	firstNew int

	started bool
	err     error // once set, the search is over
	limits  Limits
	run     runState
}

// A decision is who runs next, or the answer to a question.
type decision struct {
	options     []option // the default first
	chosen      int      // the option of the current run: wanted, and not asleep
	signature   uint64   // of where it was asked, to notice a program that does not repeat itself
	question    bool
	running     bool // option 0 is the running goroutine, and the others preempt it
	preemptions int  // before it
}

type option struct {
	value       uint64 // a goroutine's key, or an answer
	wanted      bool   // some run must take it
	tried       bool   // all the runs that take it are done
	asleep      bool   // an equivalent of every run that starts this way is tried elsewhere
	unpredicted bool   // so its step cannot be told from its operation, and it must not sleep
}

// New returns a search of the schedules with at most preemptionBound
// preemptions, or of all if that is negative.
func New(preemptionBound int) *Search {
	return &Search{bound: preemptionBound, run: runState{firings: map[uint64]int{}}}
}

// Next prepares the next run, and reports whether there is one.
func (s *Search) Next() bool {
	if !s.started {
		s.started = true
		return true
	}
	if s.run.depth < len(s.path) {
		s.diverged("ended")
	}
	if s.err != nil {
		return false
	}
	s.endStep(true) // ending the run stops everything else
	s.reverseRaces()
	s.limits |= s.run.limits
	s.run.reset()

	for ; len(s.path) > 0; s.path = s.path[:len(s.path)-1] {
		n := &s.path[len(s.path)-1]
		n.options[n.chosen].tried = true
		if i := slices.IndexFunc(n.options, option.pending); i >= 0 {
			n.chosen = i
			s.firstNew = len(s.path) - 1
			return true
		}
	}
	return false
}

func (o option) pending() bool { return o.wanted && !o.tried && !o.asleep }

// Limits returns those that the search has met so far.
func (s *Search) Limits() Limits { return s.limits }

// Err says why the search stopped before it was complete.
func (s *Search) Err() error { return s.err }

func (s *Search) diverged(how string) {
	if s.err == nil {
		s.err = fmt.Errorf("exhaustive search needs a test that repeats itself, but after the same %d decisions as an earlier run, this one %s; "+
			"look for state that outlives a run, such as a global or a sync.Once", s.run.depth, how)
	}
	s.run.useDefaults = true
}

// Begin implements sched.Strategy.
func (s *Search) Begin(w sched.View) {
	s.run.world = w
	w.TrackLibrary(&s.run.touched)
}

// Ready implements sched.Strategy.
func (s *Search) Ready(t *sched.Task) {
	if !s.run.useDefaults {
		s.run.ready(t)
	}
}

// Point implements sched.Strategy.
func (s *Search) Point(t *sched.Task) *sched.Task {
	if s.run.useDefaults {
		return t
	}
	s.run.noteUnasked(t)
	s.endStep(false)
	s.run.reach(t)
	next := s.schedule(t, t, false)
	if next != nil {
		return next
	}
	return t
}

// Pick implements sched.Strategy.
func (s *Search) Pick(last *sched.Task, yielded bool) *sched.Task {
	if s.run.useDefaults {
		return nil
	}
	s.run.noteUnasked(last)
	s.endStep(yielded)
	if yielded {
		s.run.yield(last)
	}
	return s.schedule(nil, last, yielded)
}

// schedule decides who takes the next step. running is nil if the goroutine
// that took the last one cannot go on.
func (s *Search) schedule(running, last *sched.Task, yielded bool) *sched.Task {
	r := &s.run
	tasks, heldBack := r.eligible(running)
	signature := uint64(0)
	if running != nil && running.Site != nil {
		signature = running.Site.Hash
	}
	for _, t := range tasks {
		signature = choice.Mix(signature) + uint64(t.Key)
	}

	if r.depth == len(s.path) {
		n := decision{signature: signature, running: running != nil, preemptions: r.preemptions, options: make([]option, len(tasks))}
		for i, t := range tasks {
			state := r.state(t)
			n.options[i] = option{value: uint64(t.Key), asleep: state.asleep}
		}
		n.chosen = slices.IndexFunc(n.options, func(o option) bool { return !o.asleep })
		if n.chosen < 0 {
			r.useDefaults = true
			return nil
		}
		n.options[n.chosen].wanted = true
		s.path = append(s.path, n)
	}
	n := s.nextDecision(signature, false, last)
	if n == nil {
		return nil
	}

	// A goroutine tried here before sleeps until a step conflicts with its own.
	// Under a bound that holds only for the running one: moving another's step
	// forward could add a preemption.
	for i, o := range n.options {
		if o.tried && !o.unpredicted && (s.bound < 0 || n.running && i == 0) {
			r.sleep(tasks[i])
		}
	}
	if n.running && n.chosen > 0 {
		r.preemptions++
		if s.bound >= 0 && r.preemptions > s.bound {
			panic("racelab: the exhaustive search passed its bound on preemptions")
		}
	}
	next := tasks[n.chosen]
	// Any step ends a spinner's wait, so such a step commutes with no other.
	r.beginStep(next, r.depth-1, yielded || heldBack)
	return next
}

// Answer implements sched.Strategy.
func (s *Search) Answer(q sched.Question) uint64 {
	r := &s.run
	if r.useDefaults {
		return 0
	}
	if q.Kind != choice.Select {
		r.markGlobal()
	}
	signature := choice.Mix(choice.Mix(q.Label+uint64(q.Kind)) + q.N)
	if r.depth == len(s.path) {
		s.path = append(s.path, decision{signature: signature, question: true, options: r.answers(q)})
	}
	n := s.nextDecision(signature, true, r.world.Running())
	if n == nil {
		return 0
	}
	answer := n.options[n.chosen].value
	if answer != 0 && q.Kind.IsFault() {
		r.firings[q.Label]++
	}
	return answer
}

func (r *runState) answers(q sched.Question) []option {
	least, limit := uint64(0), q.N
	switch {
	case q.Kind == choice.Chance && q.Odds >= 1 && q.N > 1:
		least = 1
	case q.Kind == choice.Chance && q.Odds <= 0:
		limit = 1
	case q.Kind.IsFault() && r.firings[q.Label] >= maxFirings:
		limit = 1
		r.limits |= FewFirings
	}
	options := []option{{value: least, wanted: true}}
	for a := least + 1; a < limit; a++ {
		if a == 2 && limit > maxAnswers && q.Kind != choice.Select {
			a = limit - 1
			r.limits |= FewAnswers
		}
		options = append(options, option{value: a, wanted: true})
	}
	return options
}

// nextDecision returns the next decision of the path, or nil if the run has left the path.
func (s *Search) nextDecision(signature uint64, question bool, at *sched.Task) *decision {
	n := &s.path[s.run.depth]
	if n.signature != signature || n.question != question {
		where := ""
		if at != nil && at.Site != nil && at.Site.File != "" {
			where = " at " + at.Site.String()
		}
		s.diverged("did something else" + where)
		return nil
	}
	s.run.depth++
	return n
}

// endStep completes the step in progress, if there is one.
func (s *Search) endStep(global bool) {
	st := s.run.endStep(global)
	if st != nil && st.unpredicted && st.decision != none {
		n := &s.path[st.decision]
		n.options[n.chosen].unpredicted = true
	}
}
