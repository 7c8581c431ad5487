package searcher

import (
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/novelty"
	"github.com/racelab/racelab/internal/search/strategy"
)

const (
	// A log may point at the wrong place, so the rest of a batch is left to the mix.
	mostAimed = strategy.Batch / 2

	// After so many runs without a new event, the orders near the aim are taken to be spent.
	mostBarren = 32

	// Further points multiply the orders, so only one run in so many has them at plain memory.
	accessPeriod = 8
)

// aimed proposes the runs that begin a batch when there is an aim.
type aimed struct {
	novelty      *novelty.Strategy
	candidate    Candidate
	runs, barren int  // of this batch
	unlearnt     bool // a candidate may be run again until the next is asked for, so learning waits until then
}

func newAimed(base uint64, aim trace.Aim) *aimed {
	a := &aimed{novelty: novelty.New(aim)}
	a.candidate = Candidate{Strategy: a.novelty, Repeats: true, Seed: base}
	return a
}

func (a *aimed) beginBatch() {
	a.novelty.Forget()
	a.runs, a.barren, a.unlearnt = 0, 0, false
}

// goesOn learns from the last run, and reports whether another is worth making.
func (a *aimed) goesOn() bool {
	if a.unlearnt {
		a.unlearnt = false
		if a.barren++; a.novelty.Learn() {
			a.barren = 0
		}
	}
	return a.runs < mostAimed && a.barren < mostBarren
}

func (a *aimed) next(run int) *Candidate {
	a.runs++
	a.unlearnt = true
	seed := choice.Mix(choice.Mix(a.candidate.Seed) ^ uint64(run))
	a.novelty.Reset(seed)
	a.candidate.Script, a.candidate.InputSeed = choice.Script{Noise: seed}, choice.Mix(^seed)
	if a.runs%accessPeriod == 0 {
		a.candidate.Script.Points = choice.AccessPoints
	}
	return &a.candidate
}
