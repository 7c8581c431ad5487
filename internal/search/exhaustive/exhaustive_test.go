package exhaustive

import (
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

func writes(i int) footprint {
	return footprint{objects: []int{i + 1}}
}

func reads(i int) footprint { return footprint{objects: writes(i).objects, readOnly: true} }

func TestFootprintsConflictOnAWriteToOneObject(t *testing.T) {
	for name, c := range map[string]struct {
		a, b footprint
		want bool
	}{
		"two writes":       {writes(0), writes(0), true},
		"a read, a write":  {reads(0), writes(0), true},
		"two reads":        {reads(0), reads(0), false},
		"two objects":      {writes(0), writes(1), false},
		"nothing":          {footprint{}, writes(0), false},
		"anything, at all": {footprint{global: true}, footprint{}, true},
	} {
		require.Equal(t, c.want, c.a.conflicts(c.b), name)
		require.Equal(t, c.want, c.b.conflicts(c.a), name)
	}
}

func TestAFootprintCoversThePartsOfItsObject(t *testing.T) {
	var locks [3]sync.RWMutex
	at := func(i int) unsafe.Pointer { return unsafe.Pointer(&locks[i]) }
	f, part := writes(1), unsafe.Add(at(1), 8)
	require.True(t, f.covers(at(1), 2))
	require.False(t, f.covers(part, 9))
	f.rwMutex = at(1)
	require.True(t, f.covers(part, 9))
	require.False(t, f.covers(at(0), 1))
	require.False(t, f.covers(at(2), 3))
	require.False(t, reads(1).covers(at(1), 2), "library code may write")
}

func TestAnswersTried(t *testing.T) {
	const usedUp = 1
	r := &runState{firings: map[uint64]int{usedUp: maxFirings}}
	for name, c := range map[string]struct {
		kind     choice.Kind
		n, label uint64
		odds     float64
		want     []uint64
	}{
		"a narrow value":  {kind: choice.Value, n: 4, want: []uint64{0, 1, 2, 3}},
		"a wide value":    {kind: choice.Value, n: 64, want: []uint64{0, 1, 63}},
		"a fault":         {kind: choice.Fault, n: 2, want: []uint64{0, 1}},
		"a used-up fault": {kind: choice.Fault, n: 2, label: usedUp, want: []uint64{0}},
		"no chance":       {kind: choice.Chance, n: 2, want: []uint64{0}},
		"a certainty":     {kind: choice.Chance, n: 2, odds: 1, want: []uint64{1}},
	} {
		var got []uint64
		for _, o := range r.answers(sched.Question{Position: choice.Position{Kind: c.kind}, N: c.n, Label: c.label, Odds: c.odds}) {
			got = append(got, o.value)
		}
		require.Equal(t, c.want, got, name)
	}
	wideSelect := sched.Question{Position: choice.Position{Kind: choice.Select}, N: 2 * maxAnswers}
	require.Len(t, r.answers(wideSelect), 2*maxAnswers)
}

// TestOnlyRacesAreReversed gives the search a finished run, in which goroutine
// 0 took a step and ended, and then goroutine 1 took one.
func TestOnlyRacesAreReversed(t *testing.T) {
	for name, c := range map[string]struct {
		first, second footprint
		waker         int
		bound         int
		preempts      bool // to run goroutine 1 first
		want          bool
	}{
		"a race":                  {writes(0), reads(0), none, -1, true, true},
		"independent steps":       {writes(0), writes(1), none, -1, true, false},
		"ordered by a wake-up":    {writes(0), writes(0), 0, -1, true, false},
		"a race within the bound": {writes(0), writes(0), none, 1, true, true},
		"a race past the bound":   {writes(0), writes(0), none, 0, true, false},
		"a race that costs none":  {writes(0), writes(0), none, 0, false, true},
	} {
		s := New(c.bound)
		s.path = []decision{
			{running: c.preempts, options: []option{{value: 10, wanted: true}, {value: 11}}},
			{options: []option{{value: 11, wanted: true}}},
		}
		s.run.tasks = make([]taskState, 2)
		s.run.steps = []step{
			{footprint: c.first, task: 0, key: 10, decision: 0, waker: none},
			{footprint: c.second, task: 1, key: 11, decision: 1, waker: c.waker},
		}
		s.reverseRaces()
		require.Equal(t, c.want, s.path[0].options[1].wanted, name)
	}
}
