package kv

import (
	"context"
	"testing"
	"time"

	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/linear"
	"github.com/racelab/racelab/simdisk"
	"github.com/racelab/racelab/simnet"
	"github.com/stretchr/testify/require"
)

// A member whose clock runs fast ends a slow put before the client's deadline.
// The client then sends it again, although a put is meant to be applied at most once.
func TestAPutIsAppliedTwice(t *testing.T) {
	require.Nil(t, sim.Explore(t, slowPut(0), sim.FreshGlobals(), sim.Base(1), sim.Runs(5)).Failure)

	failure := sim.Explore(t, slowPut(0.1), sim.FreshGlobals(), sim.Base(1), sim.Runs(5), sim.NoShrink()).Failure
	require.NotNil(t, failure)
	require.Contains(t, failure.Message, "not linearizable")
	t.Log(failure.Message)
}

// slowPut has one client put "a" through a follower that hears nothing from the others for a while. Another client then overwrites it.
func slowPut(drift float64) func(*sim.T) {
	return func(t *sim.T) {
		simdisk.Mount(t, "/data")
		network, history := simnet.New(t), linear.NewKV(t)
		members := map[string]*sim.Node{}
		for _, name := range []string{"m0", "m1", "m2"} {
			members[name] = t.Node(name, func() { serve(t, name, "m0=http://m0:2380,m1=http://m1:2380,m2=http://m2:2380") })
		}
		time.Sleep(5 * time.Second)
		follower, other := "m0", "m1"
		status, err := connect(t, follower).Status(t.Context(), follower+":2379")
		require.NoError(t, err)
		if status.Leader == status.Header.MemberId {
			follower, other = other, follower
		}
		slow, quick := connect(t, follower), connect(t, other)
		require.NoError(t, get(t, history, slow, "k"))

		clock.Of(members[follower]).Drift(drift)
		network.Cut(other, follower)
		network.Cut("m2", follower)
		go func() {
			ctx, cancel := context.WithTimeout(t.Context(), 800*time.Millisecond)
			defer cancel()
			_ = history.Put("k", "a", func() error { _, err := slow.Put(ctx, "k", "a"); return err })
		}()
		time.Sleep(200 * time.Millisecond)
		require.NoError(t, get(t, history, quick, "k"))
		require.NoError(t, history.Put("k", "b", func() error { _, err := quick.Put(t.Context(), "k", "b"); return err }))
		time.Sleep(700 * time.Millisecond)
		require.NoError(t, get(t, history, quick, "k"))
	}
}
