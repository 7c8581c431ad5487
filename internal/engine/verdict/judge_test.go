package verdict

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/engine/fairness"
	"github.com/racelab/racelab/internal/model/trace"
)

func TestTheFirstVerdictStands(t *testing.T) {
	var j Judge
	j.Fail(&trace.Failure{Kind: trace.Assertion})
	j.AssertedBy(3)
	f := j.Conclude(new(fairness.Meter), 0).Failure
	require.Panics(t, j.Discard)

	j.AddLater(4, &trace.Failure{Detail: "another task's"})
	for range 100 {
		j.AddLater(3, &trace.Failure{Detail: strings.Repeat("x", mostFailText/4)})
	}
	require.Len(t, f.Later, 4)
}

func TestARaceOutranksOtherVerdicts(t *testing.T) {
	var j Judge
	first, second := &trace.Failure{Cause: "first"}, &trace.Failure{Cause: "second"}
	j.GoPast(1)
	require.False(t, j.StopsAt(2, []*trace.Failure{first, first}))
	require.True(t, j.StopsAt(1, []*trace.Failure{second}))
	j.Discard()
	result := j.Conclude(new(fairness.Meter), 0)
	require.Same(t, second, result.Failure)
	require.False(t, result.Discarded)
}

func TestACycleOfLocksMustOutlastThePendingTimers(t *testing.T) {
	checksUntilDeadlock := func(lastTimer int64, hasty bool) (checks int64) {
		var c Cycles
		meter := fairness.NewMeter(16_000)
		for stuck := []Goroutine{{InCycle: true, Locate: func() (trace.Site, []trace.Site) { return trace.Site{}, nil }}}; ; checks++ {
			for range 100 {
				meter.Point()
			}
			if c.CheckCycle(stuck, &meter, checks, func(int64) int64 { return lastTimer }, hasty) != nil {
				return checks
			}
		}
	}
	require.Zero(t, checksUntilDeadlock(50, true))
	require.InDelta(t, 10, checksUntilDeadlock(0, false), 1)
	require.InDelta(t, 60, checksUntilDeadlock(50, false), 1)
}
