package points

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/fairness"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

func newGate(maxSteps int, classes choice.Points) *Gate {
	g := new(Gate)
	g.Begin(new(rt.State), maxSteps, classes, 1, false)
	g.Refill()
	return g
}

// pointsUntil repeats one operation beside a runnable task, and returns 0 if it never calls for due.
func pointsUntil(g *Gate, op trace.Op, due Due) int {
	t, at := new(tasks.Task), new(site.Site)
	for n := 1; n < 200_000; n++ {
		if t.Arrive(op, at, 0); g.Account(t, 1, 0)&due != 0 {
			return n
		}
	}
	return 0
}

func TestWhatAPointCallsFor(t *testing.T) {
	require.Equal(t, 1, pointsUntil(newGate(0, 0), trace.OpYield, Yield))
	require.Equal(t, 1+fairness.OperationPatience, pointsUntil(newGate(0, 0), trace.OpLoad, Yield), "a poll yields soon")
	require.Equal(t, 1<<15, pointsUntil(newGate(0, 0), trace.OpSend, Yield), "work yields late")
	require.Equal(t, 1000, pointsUntil(newGate(1000, 0), trace.OpSend, EndRun))
	require.Zero(t, pointsUntil(newGate(1000, 0), trace.OpSystem, EndRun), "a call is no work")
	require.InDelta(t, 10_000/4+256, pointsUntil(newGate(10_000, 0), trace.OpLoad, MoveClock), 50)
	require.Equal(t, firstLookLimit, pointsUntil(newGate(0, 0), trace.OpSystemRead, MoveClock))
}

// accessesUntilSpin counts down as the runtime does.
func accessesUntilSpin(g *Gate) (accesses, heard int) {
	for {
		accesses++
		if g.shared.Countdown--; g.shared.Countdown >= 0 {
			continue
		}
		spins, isHeard := g.Access()
		if isHeard {
			heard++
		}
		if spins {
			return accesses, heard
		}
	}
}

func TestAListenerChangesNoStretch(t *testing.T) {
	for _, classes := range []choice.Points{0, choice.AccessPoints} {
		listened := newGate(0, classes)
		listened.HearAccesses()
		listened.Refill()
		alone, _ := accessesUntilSpin(newGate(0, classes))
		accesses, heard := accessesUntilSpin(listened)
		require.Equal(t, []int{alone, mostHeardAccesses}, []int{accesses, heard})
	}
}

func TestOnlyARunWithAccessPointsKnowsAllThatItsStepsTouch(t *testing.T) {
	g := newGate(0, choice.AccessPoints)
	before := g.Unseen()
	require.Equal(t, before, g.Unseen())
	g.shared.Copied = true
	require.NotEqual(t, before, g.Unseen())

	g = newGate(0, 0)
	before = g.Unseen()
	require.NotEqual(t, before, g.Unseen())
	require.Panics(t, g.SpendAccessPoint)
}

func TestSpentBudgetsComeBackAtNewLinesAndSeldomAtOldOnes(t *testing.T) {
	g, task, old := newGate(0, choice.AccessPoints), new(tasks.Task), new(site.Site)
	pointsAfter := func(at *site.Site) (n int) {
		task.Arrive(trace.OpSend, at, 0)
		for g.Account(task, 0, 0); g.HasAccessPoints(); n++ {
			g.SpendAccessPoint()
		}
		return n
	}
	require.Equal(t, mostAccessPoints, pointsAfter(old))
	require.Equal(t, accessesPerSpin, g.shared.Countdown, "the next access is no spin")
	total := 0
	for range 100_000 {
		total += pointsAfter(old)
	}
	require.InDelta(t, 11*topUp, total, 8*topUp)
	require.Equal(t, topUp, pointsAfter(new(site.Site)))
}
