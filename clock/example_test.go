package clock_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
)

// t stands for the argument of the test that an example would be part of.
var t *testing.T

func TestExamples(outer *testing.T) {
	outer.Setenv("SIM_BASE", "1")
	for name, example := range map[string]func(){"Stalls": ExampleStalls, "Skew": ExampleClock_Skew, "Drift": ExampleClock_Drift} {
		outer.Run(name, func(inner *testing.T) {
			t = inner
			example()
		})
	}
}

// Without Stalls, the second could never pass before the check.
func ExampleStalls() {
	report := sim.Explore(t, func(t *sim.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.NoError(t, ctx.Err())
	}, clock.Stalls(2*time.Second))
	require.NotNil(t, report.Failure)
}

func ExampleClock_Skew() {
	sim.Check(t, func(t *sim.T) {
		stamps := make(chan int64)
		node := t.Node("fast", func() {
			time.Sleep(time.Second)
			stamps <- time.Now().Unix()
		})
		clock.Of(node).Skew(time.Minute)
		stamp := <-stamps
		require.EqualValues(t, 60, stamp-time.Now().Unix())
	})
}

// A lease holder with a slow clock believes in its lease for too long.
func ExampleClock_Drift() {
	sim.Check(t, func(t *sim.T) {
		granted, expired := make(chan time.Duration), make(chan struct{})
		holder := t.Node("holder", func() {
			time.Sleep(<-granted)
			close(expired)
		})
		clock.Of(holder).Drift(-0.5)

		start := time.Now()
		granted <- 10 * time.Second
		<-expired
		require.Equal(t, 20*time.Second, time.Since(start).Round(time.Millisecond))
	})
}
