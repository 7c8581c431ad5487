package triage

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

func TestNoSkipHidesARealFailure(t *testing.T) {
	failure := &trace.Failure{Kind: trace.Assertion, Message: "wrong\nmore"}
	repeats := &protocol.Outcome{Failure: failure, FileReplays: true}
	flaky := &protocol.Outcome{Failure: failure}
	triage := New(nil, false)

	dismissed, err := triage.DismissConfirmed(flaky, sched.Result{})
	require.True(t, dismissed)
	require.Equal(t, Unsuited{"its runs do not repeat, so it depends on something real: wrong"}, err)

	dismissed, err = triage.DismissConfirmed(repeats, sched.Result{})
	require.False(t, dismissed)
	require.NoError(t, err)

	dismissed, err = triage.DismissConfirmed(flaky, sched.Result{})
	require.True(t, dismissed)
	require.NoError(t, err)
}

func TestOnlyALongTestsLivelockIsDismissed(t *testing.T) {
	livelock := &trace.Failure{Kind: trace.Livelock}
	for _, triage := range []*Triage{nil, {}} {
		dismissed, _ := triage.DismissFound(livelock)
		require.False(t, dismissed)
	}
	dismissed, err := (&Triage{isLong: true}).DismissFound(livelock)
	require.True(t, dismissed)
	require.ErrorContains(t, err, "too long to simulate")
}
