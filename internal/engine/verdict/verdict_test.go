package verdict

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/racelab/racelab/internal/engine/fairness"
	"github.com/racelab/racelab/internal/model/trace"
)

// at places each goroutine on the line of its index, from 1.
func at(all ...Goroutine) []Goroutine {
	for i := range all {
		all[i].ID = i
		all[i].Locate = func() (trace.Site, []trace.Site) { return trace.Site{File: "a.go", Line: i + 1}, nil }
	}
	return all
}

func TestAtLimit(t *testing.T) {
	ticking := Goroutine{LastStep: 999, AwaitsTime: true}
	resting := fairness.History{Rests: 400, LastRest: 998}
	sleeping := fairness.History{Rests: 400, LastRest: 998, LastSleep: 998}
	for name, c := range map[string]struct {
		body    Goroutine
		history fairness.History
		want    trace.Kind
	}{
		"blocked beside a ticker":       {Goroutine{LastStep: 10}, resting, trace.Deadlock},
		"blocked beside a spinner":      {Goroutine{LastStep: 10}, fairness.History{}, trace.Livelock},
		"still taking steps":            {Goroutine{LastStep: 900}, resting, trace.Livelock},
		"asleep":                        {Goroutine{LastStep: 10, AwaitsTime: true}, resting, trace.Livelock},
		"waiting for those that retry":  {Goroutine{LastStep: 10, AwaitsGroup: true}, sleeping, trace.Livelock},
		"waiting for one that can tick": {Goroutine{LastStep: 10, AwaitsGroup: true}, resting, trace.Deadlock},
	} {
		c.body.Body = true
		assert.Equal(t, c.want, AtLimit(at(c.body, ticking), trace.Limit{Steps: 1000}, 1000, c.history).Kind, name)
	}
}

func TestACauseLeavesOutBystanders(t *testing.T) {
	locked := Goroutine{InCycle: true, Holders: []trace.Holder{{}}}
	assert.Equal(t, "deadlock a.go:1", Deadlock(at(Goroutine{Body: true}, Goroutine{})).Cause)
	assert.Equal(t, "deadlock a.go:3 a.go:4", Deadlock(at(Goroutine{Body: true}, Goroutine{}, locked, locked)).Cause)

	crowd := Leak(at(make([]Goroutine, 20)...))
	assert.Equal(t, "leak a.go:1", crowd.Cause)
	assert.Equal(t, 20, len(crowd.Waits)+crowd.Unlisted)
}

func TestACycleCountsOnlyOnceNothingInItMoves(t *testing.T) {
	world := func() []Goroutine {
		return at(Goroutine{Body: true, LastStep: 5}, Goroutine{InCycle: true, LastStep: 50}, Goroutine{LastStep: 500})
	}
	assert.Nil(t, StuckCycle(world(), 20))
	assert.Len(t, StuckCycle(world(), 100).Waits, 2)
}
