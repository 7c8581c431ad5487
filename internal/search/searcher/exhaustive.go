package searcher

import (
	"slices"

	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/search/exhaustive"
)

// Exhaustive proposes every schedule once, for each of rapid's inputs if those are
// few, and otherwise for one. Each run depends on all before it.
//
// It begins with the input that the base gives. Once a run has drawn something,
// it lists the inputs by probes. Their searches then take turns, so that a large
// one does not use up the budget of the rest.
type Exhaustive struct {
	bound int
	drawn func() Drawn // by the last run, or the present one so far

	pending []*inputSearch // those with a run left; the first is next
	lister  *lister        // nil unless the inputs are being listed
	watch   drawWatch      // answers in probes
	log     choiceLog      // answers in all other runs

	drawsLate bool // some probe drew after its first choice
	reach     Reach
	err       error // once set, the search is over
	candidate Candidate
}

// inputSearch is the search of one input's schedules.
type inputSearch struct {
	search *exhaustive.Search
	input  *input // nil for the base's
}

// Reach says what an exhaustive search has covered.
type Reach struct {
	Complete bool // no run is left

	Inputs    int      // how many were listed; 0 if the body draws nothing or HeldFixed is set
	HeldFixed bool     // there are too many to list, so every run had the base's
	Values    []string // of that input
	DrawsVary bool     // some schedule asked for other draws than were listed
	exhaustive.Limits
}

// NewExhaustive returns the search of schedules with at most bound preemptions, or
// of all if that is negative. The base fixes what is not a choice: map order and
// random numbers.
func NewExhaustive(base uint64, bound int, drawn func() Drawn) *Exhaustive {
	e := &Exhaustive{bound: bound, drawn: drawn, watch: drawWatch{Strategy: choices.NewReplay(nil), drawn: drawn}}
	script := choice.Script{Noise: base, Points: choice.AccessPoints | choice.LibraryPoints}
	e.candidate = Candidate{Script: script, InputSeed: base, KeepWords: true}
	e.add(nil)
	return e
}

func (e *Exhaustive) add(in *input) {
	search := exhaustive.New(e.bound)
	search.Next() // there is always a first run
	e.pending = append(e.pending, &inputSearch{search: search, input: in})
}

// Next implements Searcher.
func (e *Exhaustive) Next(int) *Candidate {
	c := &e.candidate
	switch {
	case e.err != nil, e.lister == nil && len(e.pending) == 0:
		return nil
	case e.lister != nil:
		c.Strategy = &e.watch
		c.HasWords, c.Script.Words = true, e.lister.wanted
	default:
		next := e.pending[0]
		e.log.Strategy = next.search
		c.Strategy = &e.log
		c.HasWords, c.Script.Words = next.input != nil, nil
		if c.HasWords {
			c.Script.Words = next.input.given
		}
	}
	return c
}

// Observe implements Searcher.
func (e *Exhaustive) Observe(sched.Result) {
	if e.lister != nil {
		e.candidate.Script.Choices = nil
		e.observeProbe(e.drawn())
		return
	}
	e.candidate.Script.Choices = e.log.choices
	last := e.pending[0]
	e.pending = e.pending[1:]
	if last.search.Next() {
		e.pending = append(e.pending, last)
	}
	e.err = last.search.Err()
	e.reach.Limits |= last.search.Limits()

	switch {
	case last.input != nil:
		e.reach.DrawsVary = e.reach.DrawsVary || !slices.Equal(e.drawn().Words, last.input.drawn.Words)
	case !e.reach.HeldFixed:
		if d := e.drawn(); len(d.Words) > 0 {
			e.reach.HeldFixed, e.reach.Values = true, d.Values // until the list is complete
			e.lister = new(lister)
			e.lister.next()
		}
	}
}

func (e *Exhaustive) observeProbe(d Drawn) {
	e.drawsLate = e.drawsLate || e.watch.hasChosen && e.watch.beforeFirst < len(d.Words)
	l := e.lister
	l.learn(d)
	if _, more := l.next(); more {
		return
	}
	e.lister = nil
	drewNothing := len(l.probes) == 1 && len(d.Words) == 0 // only some other schedule draws
	if l.tooMany || drewNothing {
		return
	}
	e.pending = nil
	e.reach = Reach{Inputs: l.distinct}
	for _, in := range l.inputs {
		if !in.spare || e.drawsLate {
			e.add(&in)
		}
	}
}

// Reach returns what the runs so far have covered. An error means that the test
// did not repeat itself.
func (e *Exhaustive) Reach() (Reach, error) {
	reach := e.reach
	reach.Complete = e.err == nil && e.lister == nil && len(e.pending) == 0
	return reach, e.err
}
