package reports

import (
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

type level int8

type account struct {
	level   level
	open    bool
	balance int
	unacked atomic.Int32
}

func lostUpdate(t *sim.T) {
	a := &account{balance: 10}
	a.unacked.Store(2)
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			a.unacked.Add(-1)
			a.balance -= 3
		})
	}
	wg.Wait()
	require.Equal(t, 4, a.balance)
}

func TestStepsNameVariablesAndValues(t *testing.T) {
	f := failure(t, lostUpdate)
	if f.Kind == sim.Race {
		t.Skip("a -race build has no steps at plain memory")
	}
	assert.Contains(t, f.Report, "atomic add a.unacked: 2 -> 1")
	assert.Contains(t, f.Report, "write a.balance: 7 -> 7")

	steps := f.Steps()
	i := slices.IndexFunc(steps, func(s sim.Step) bool { return s.Op == "atomic add" })
	require.GreaterOrEqual(t, i, 0)
	assert.Equal(t, []string{"a.unacked", "2 -> 1", "data_test.go"}, []string{steps[i].Variable, steps[i].Value, filepath.Base(steps[i].File)})
	assert.True(t, slices.ContainsFunc(steps, func(s sim.Step) bool { return s.Preempted }))
	assert.Equal(t, "fail", steps[len(steps)-1].Op)
}

func TestNarrowFieldsKeepToTheirOwnBytes(t *testing.T) {
	f := failure(t, func(t *sim.T) {
		a := &account{level: -1}
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() {
				a.open = true
				a.level--
			})
		}
		wg.Wait()
		require.EqualValues(t, -3, a.level)
	})
	if f.Kind == sim.Race {
		t.Skip("a -race build has no steps at plain memory")
	}
	assert.Contains(t, f.Report, "write a.open: false -> true")
	assert.Contains(t, f.Report, "write a.level: -1 -> -2")
}

func TestShrunkSeedGivesTheRunThatIsDescribed(t *testing.T) {
	f := failure(t, lostUpdate)
	again := sim.Replay(t, f.ShrunkSeed, lostUpdate).Failure
	require.NotNil(t, again)
	assert.Equal(t, f.Report, again.Report)
	assert.Equal(t, f.Steps(), again.Steps())
}
